"""Lanes, and what can happen on one. Times are in seconds."""

from __future__ import annotations

import json
import os
import sys
import threading
from _thread import get_ident
from collections.abc import Callable
from contextvars import ContextVar

from .. import FOLDER
from .stream import now, quoted, stream

# So many instances of one name get a lane each. The rest share one.
LANES_A_NAME = 100
# The last second that fits in the trace. Libraries use later ones to mean "never".
END_OF_TIME = 9e9
# Nanoseconds by which two floats may differ and still mean the same time.
FLOAT_NOISE = 1000

# Whoever is at work in this thread or task, and so makes any call from it.
at_work: ContextVar[Lane | None] = ContextVar("clockscope", default=None)
present: dict[str, Lane] = {}
write = stream.write


class Lane:
    def __init__(self, name: str, *, is_shared: bool = False) -> None:
        self.name = name
        self.who = quoted(name)
        self.is_open = True
        self.is_shared = is_shared
        # Whether time that goes back is a new episode, to be shown after the last.
        self.continues = is_shared
        # Whether it has been rolled back on purpose, and so goes over old times again.
        self.is_repeating = False
        # The thread whose stack says where it is.
        self.thread: int | None = None
        self.caller: Lane | None = None
        self.latest = 0
        self._offset = 0
        self._interrupted: Lane | None = None
        present[name] = self
        self.line("join", groups=[f"{script_name()} (pid {os.getpid()})"])

    def nanos(self, seconds: float) -> int:
        if 0 <= seconds < END_OF_TIME:
            return round(seconds * 1e9) + self._offset
        return self.latest

    def hold(self, seconds: float) -> float:
        """That time, or the lane's latest if it is repeating an earlier one."""
        return max(seconds, (self.latest - self._offset) / 1e9) if self.is_repeating else seconds

    def move_to(self, seconds: float) -> int:
        time = self.nanos(seconds)
        if time < self.latest:
            if self.latest - time <= FLOAT_NOISE:
                return self.latest
            if self.continues:
                self._offset += self.latest - time
                if not self.is_shared:
                    self.line("event", name="time starts again")
                return self.latest
        self.latest = time
        return time

    def request(self, seconds: float | None) -> None:
        """It stops work, and waits for a time, or for no time in particular."""
        if not self.is_open:
            return
        if seconds is None or not 0 <= seconds < END_OF_TIME:
            write(b'{"ev":"request","who":%b,"wall":%d}\n' % (self.who, now()))
        else:
            time = round(seconds * 1e9) + self._offset
            write(b'{"ev":"request","who":%b,"t":%d,"wall":%d}\n' % (self.who, time, now()))

    def grant(self, seconds: float) -> None:
        if self.is_open:
            write(b'{"ev":"grant","who":%b,"t":%d,"wall":%d}\n' % (self.who, self.move_to(seconds), now()))

    def take_thread(self) -> None:
        self.thread = get_ident()
        self._interrupted = at_work.get()
        at_work.set(self)

    def release_thread(self) -> None:
        self.thread = None
        at_work.set(self._interrupted)

    def call(self, start: float, end: float) -> Lane | None:
        """It starts to work while its caller waits. Gives None if it is at work already."""
        if self.caller is not None or not self.is_open:
            return None
        caller = self._interrupted = at_work.get()
        if caller is None or not caller.is_open:
            caller = script_lane()
        self.caller = caller
        self.thread = caller.thread = get_ident()
        at_work.set(self)
        write(
            b'{"ev":"call","who":%b,"from":%b,"start":%d,"t":%d,"wall":%d}\n'
            % (self.who, caller.who, self.move_to(start), self.nanos(end), now())
        )
        return self

    def come_back(self, reached: float | None) -> None:
        """Ends a call. With None, its time has not moved."""
        wall = now()
        if reached is not None:
            self.latest = self.nanos(reached)
        if self.is_open:
            write(b'{"ev":"return","who":%b,"t":%d,"wall":%d}\n' % (self.who, self.latest, wall))
        self.caller = self.thread = None
        at_work.set(self._interrupted)

    def line(self, kind: str, **fields: object) -> None:
        """Any line of the trace, for what does not happen at every step."""
        if self.is_open:
            line = {"ev": kind, "who": self.name, **fields, "wall": now()}
            write(json.dumps(line, separators=(",", ":")).encode() + b"\n")

    def leave(self, **fields: object) -> None:
        if not self.is_shared:
            self.line("leave", **fields)
            self.is_open = False
            present.pop(self.name, None)


def pace(speed: float, seconds: float) -> None:
    """From this simulated time, which is now, the whole run is meant to keep to real time."""
    write(b'{"ev":"pace","speed":%a,"t":%d,"wall":%d}\n' % (float(speed), max(round(seconds * 1e9), 0), now()))


def shared_path(kind: str, name: str) -> str:
    """A file that stands for a name among all of the command's processes."""
    from zlib import adler32, crc32

    encoded = name.encode(errors="replace")
    return os.path.join(FOLDER, "names", f"{kind}-{encoded[:60].hex()}-{crc32(encoded):x}-{adler32(encoded):x}")


_claimed: dict[str, int] = {}
_shared: dict[str, Lane] = {}


def _claim(name: str, most: int) -> str | None:
    """The first of `name`, `name #2` and so on that no process has taken."""
    while _claimed.get(name, 0) < most:
        number = _claimed[name] = _claimed.get(name, 0) + 1
        numbered = name if number == 1 else f"{name} #{number}"
        try:
            open(shared_path("lane", numbered), "xb").close()
        except FileExistsError:
            continue
        return numbered
    return None


def new_lane(name: str, *, may_share: bool = True) -> Lane:
    name = name[:200]
    own = _claim(name, LANES_A_NAME if may_share else sys.maxsize)
    if own is not None:
        return Lane(own)
    if name not in _shared:
        _shared[name] = Lane(_claim(f"{name} (others)", sys.maxsize) or name, is_shared=True)
    return _shared[name]


def script_name() -> str:
    path = getattr(sys.modules.get("__main__"), "__file__", None) or "python"
    folder, name = os.path.split(os.path.splitext(path)[0])
    return os.path.basename(folder) if name == "__main__" else name


class _ThreadLane:
    """Leaves when its thread ends, and its thread's locals are freed."""

    def __init__(self, lane: Lane) -> None:
        self.lane = lane

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        if not is_finalizing():
            self.lane.leave()


_threads = threading.local()
_script: list[Lane] = []


def script_lane() -> Lane:
    """The code that makes calls and is in no step itself. A pool's threads act for the main one."""
    try:
        lane: Lane = _threads.lane
        return lane
    except AttributeError:
        pass
    thread = threading.current_thread()
    runs = getattr(getattr(thread, "_target", None), "__module__", None)
    if thread is threading.main_thread() or runs in ("concurrent.futures.thread", "multiprocessing.pool"):
        if not _script:
            _script.append(new_lane(script_name(), may_share=False))
        lane = _script[0]
    else:
        lane = new_lane(f"{script_name()}/{thread.name}", may_share=False)
        _threads.ending = _ThreadLane(lane)
    _threads.lane = lane
    return lane


def thread_lane() -> Lane | None:
    """The lane that cannot go on without this thread."""
    ending: _ThreadLane | None = getattr(_threads, "ending", None)
    return at_work.get() or (ending.lane if ending is not None else None)


def forget() -> None:
    """After a fork, the lanes are the parent's."""
    for lane in present.values():
        lane.is_open = False
    for table in (present, _shared, _script, _threads.__dict__):
        table.clear()
