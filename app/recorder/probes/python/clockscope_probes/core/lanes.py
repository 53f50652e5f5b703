"""Lanes, and what can happen on one. Times are as the library has them; the recorder makes sense of them."""

from __future__ import annotations

import itertools
import os
import sys
import threading
from _thread import get_ident
from contextvars import ContextVar
from time import sleep

from .. import CODE
from . import gate
from .stream import (
    CALL,
    EVENT,
    GRANT,
    JOIN,
    LEAVE,
    NO_TIME,
    REQUEST,
    RETURN,
    REWIND,
    head,
    now,
    pack_bare,
    pack_call,
    pack_join,
    pack_time,
    pack_time_and_word,
    stream,
)
from .usage import measure, meter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

# A lane's style: time that goes back is a new episode; it has no steps of its own; it states no time; it is not at
# work before its first step; it works in another process.
RESTARTS, CALLS_OTHERS, COUNTS_STEPS, AT_REST, ELSEWHERE = 1, 2, 4, 8, 16

_numbers = itertools.count(1)
write = stream.write


class Worker:
    """Says which lane is at work. A library that runs many lanes in one thread has one of its own."""

    def lane_at_work(self) -> Lane | None:
        raise NotImplementedError


# Whoever is at work in this thread or task, and so makes any call from it.
at_work: ContextVar[Worker | None] = ContextVar("clockscope", default=None)
# The same, by thread, for those that are no lanes themselves.
workers: dict[int, Worker] = {}
present: dict[int, Lane] = {}
# The lanes whose owners have been freed, and that have yet to leave.
orphans: dict[Lane, object] = {}


def dismiss_orphans() -> None:
    for lane in list(orphans):
        orphans.pop(lane, None)
        if lane.is_open and not lane.has_raised:
            write(pack_bare(head(LEAVE, 2, lane.number), now()))
            lane.close()


def working() -> Lane | None:
    worker = at_work.get()
    return worker.lane_at_work() if worker is not None else None


class Clock:
    """A clock that several lanes share. With `after`, its episode comes after that one's."""

    def __init__(self, unit: float = 1.0, after: Clock | None = None) -> None:
        self.permit: gate.Pass | None = None
        self._number, self._unit = next(_numbers), unit
        self._after = after._number if after is not None else None
        self._told_in = ""

    def number(self) -> int:
        """A forked child has a stream of its own, in which the clock is new."""
        if self._told_in != stream.path:
            self._told_in, self.permit = stream.path, None
            stream.tell("clock", id=self._number, unit=self._unit, after=self._after)
        return self._number

    def pace(self, speed: float, time: float) -> None:
        """From this simulated time, which is now, it keeps to real time."""
        stream.tell("pace", clock=self.number(), speed=float(speed), t=float(time))

    def set_running(self, is_running: bool) -> None:
        stream.tell("running", clock=self.number(), on=is_running)


class Lane(Worker):
    def __init__(self, name: str, style: int = 0, clock: Clock | None = None, time: float = NO_TIME) -> None:
        self.name = name
        self.clock = clock
        self.number = number = next(_numbers)
        self.is_open = True
        self.is_script = bool(style & CALLS_OTHERS)
        self.is_held = False
        self.permit: gate.Pass | None = None
        # The thread whose stack says where it is.
        self.thread: int | None = None
        # Gives the library's object that it stands for, for as long as that lives.
        self.owner: Callable[[], object] | None = None
        self.watch: object = None
        # Whether an exception is on its way out of it, which may yet end the program.
        self.has_raised = False
        self.caller: Lane | None = None
        self.calling_thread: threading.Thread | None = None
        self._interrupted: Worker | None = None
        self.request_head, self.grant_head = head(REQUEST, 3, number), head(GRANT, 3, number)
        self._call_head, self._return_head = head(CALL, 5, number), head(RETURN, 3, number)
        # So that it can take up the lane of one that has gone.
        if orphans:
            dismiss_orphans()
        present[number] = self
        self._join(style, time)

    def _join(self, style: int, time: float) -> None:
        clock_number = self.clock.number() if self.clock is not None else 0
        write(pack_join(head(JOIN, 5, self.number, style), time, stream.word(self.name[:200]), clock_number, now()))

    def lane_at_work(self) -> Lane | None:
        return self if self.is_open else None

    def own_frames(self) -> list[FrameType]:
        """Those that are in no thread while it waits, such as a generator's. The innermost comes first."""
        return []

    def subject(self) -> object:
        """The program's own object that it stands for, whose attributes are its state."""
        return None

    def measured_wall(self) -> int:
        """The time, for the beginning or the end of its step."""
        wall = now()
        return wall if wall < meter.due else measure(self.number if self.thread == get_ident() else 0)

    def request(self, time: float | None) -> None:
        """It stops work, and waits for a time, or for no time in particular."""
        if self.is_open:
            write(pack_time(self.request_head, NO_TIME if time is None else time, self.measured_wall()))

    def grant(self, time: float, *, is_initial: bool = False, may_wait: bool = True, is_at_end: bool = False) -> None:
        """It begins a step, once the gate lets it."""
        is_gated = stream.control[0] and self.is_open and may_wait and not is_initial and not self.is_script
        delay = gate.wait(self, time, time, None) if is_gated else 0.0
        if self.is_open:
            write(pack_time(self.grant_head | is_initial << 8 | is_at_end << 9, time, self.measured_wall()))
        if delay:
            sleep(delay)

    def take_thread(self) -> None:
        self.thread = get_ident()
        if at_work.get() is not self:
            self._interrupted = at_work.get()
            at_work.set(self)

    def release_thread(self) -> None:
        self.thread = None
        at_work.set(self._interrupted)

    def call(self, start: float, end: float) -> Lane | None:
        """It starts to work while its caller waits. Gives None if it is at work already."""
        if self.caller is not None or not self.is_open:
            return None
        interrupted = at_work.get()
        caller = interrupted.lane_at_work() if interrupted is not None else None
        # A call inside a step belongs to that step, and is not held.
        is_gated = caller is None and stream.control[0]
        caller = caller or _threads.lane or script_lane(self)
        wall, delay = now(), 0.0
        if wall > meter.due:
            wall = measure(caller.number)
        if is_gated:
            self.thread = caller.thread = get_ident()
            delay = gate.wait(self, start, end, caller)
            wall = now() if now() < meter.due else measure(0)
        write(pack_call(self._call_head, start, end, caller.number, wall))
        self.caller, self._interrupted = caller, interrupted
        self.thread = caller.thread = get_ident()
        at_work.set(self)
        if delay:
            sleep(delay)
        return self

    def come_back(self, _result: object = None) -> None:
        """Ends a call that has reached its time."""
        self.come_back_at(NO_TIME)

    def come_back_at(self, reached: float, *, has_jumped: bool = False) -> None:
        """Ends a call at another time. One before its start leaves its time where it was, unless it `has_jumped`."""
        if self.is_open:
            wall = now()
            wall = wall if wall < meter.due else measure(self.number)
            write(pack_time(self._return_head | has_jumped << 8, reached, wall))
        self.caller = self.thread = None
        at_work.set(self._interrupted)

    def event(self, name: str, time: float = NO_TIME, *, is_action: bool = False) -> None:
        if self.is_open:
            write(pack_time_and_word(head(EVENT, 4, self.number, is_action), time, stream.word(name), now()))

    def rewind(self, *, is_reset: bool = False) -> None:
        """Its state was restored or reset on purpose, so its next time may be an earlier one."""
        if self.is_open:
            write(pack_bare(head(REWIND, 2, self.number, is_reset), now()))

    def tell(self, kind: str, /, **fields: object) -> None:
        """A note about it, for what does not happen at every step."""
        if self.is_open:
            stream.tell(kind, lane=self.number, **fields)

    def leave(self) -> None:
        if self.is_open:
            write(pack_bare(head(LEAVE, 2, self.number), self.measured_wall()))
            self.close()

    def close(self) -> None:
        """Nothing more is said of it."""
        self.is_open = False
        present.pop(self.number, None)


def script_name() -> str:
    path = getattr(sys.modules.get("__main__"), "__file__", None)
    # The interpreter forgets the file once the script has ended.
    path = path or (sys.argv[0] if sys.argv and sys.argv[0].endswith(".py") else "python")
    folder, name = os.path.split(os.path.splitext(path)[0])
    return os.path.basename(folder) if name == "__main__" else name


class _ThreadLane:
    """Leaves when its thread ends, and its thread's locals are freed."""

    def __init__(self, lane: Lane) -> None:
        self.lane = lane

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        if not is_finalizing() and self.lane.is_open:
            write(pack_bare(head(LEAVE, 2, self.lane.number), now()))
            self.lane.close()


class _Threads(threading.local):
    # The script's lane that makes this thread's calls.
    lane: Lane | None = None
    ending: _ThreadLane | None = None


_threads = _Threads()
_script: list[Lane] = []
# Held while making the lane that several threads use.
_making = threading.RLock()


def script_lane(callee: Lane | None = None, role: str = "") -> Lane:
    """The code that makes calls and is in no step itself. `role` sets its name apart from that in other processes."""
    if _threads.lane is not None:
        return _threads.lane
    thread = threading.current_thread()
    if thread is threading.main_thread() or _is_a_helper(thread, callee):
        with _making:
            if not _script:
                _script.append(Lane(script_name() + role, CALLS_OTHERS | RESTARTS))
        lane = _script[0]
    else:
        lane = Lane(f"{script_name()}/{thread.name}", CALLS_OTHERS | RESTARTS)
        _threads.ending = _ThreadLane(lane)
    if callee is not None:
        callee.calling_thread = thread
    _threads.lane = lane
    return lane


def known_script_lane() -> Lane | None:
    return _threads.lane


def _is_a_helper(thread: threading.Thread, callee: Lane | None) -> bool:
    """A pool's threads act for the main one, and so do threads that are made for one step."""
    target = getattr(thread, "_target", None)
    code = getattr(target, "__code__", None)
    earlier = callee.calling_thread if callee is not None else None
    return (
        getattr(target, "__module__", None) in ("concurrent.futures.thread", "multiprocessing.pool")
        or (code is not None and code.co_filename.startswith(CODE))
        or (earlier is not None and not earlier.is_alive())
    )


def thread_lane() -> Lane | None:
    """The lane that cannot go on without this thread, also if it has just left."""
    worker = at_work.get()
    if isinstance(worker, Lane):
        return worker
    return _threads.ending.lane if _threads.ending is not None else None


def threads() -> dict[Lane, int]:
    """The thread of each lane that is in one."""
    found = {lane: lane.thread for lane in list(present.values()) if lane.thread is not None}
    for thread, worker in list(workers.items()):
        if (lane := worker.lane_at_work()) is not None:
            found[lane] = thread
    return found


def forget() -> None:
    """After a fork, the lanes are the parent's."""
    global _making
    _making = threading.RLock()
    for lane in present.values():
        lane.is_open = False
    for table in (present, orphans, _script, _threads.__dict__, meter.__dict__):
        table.clear()
