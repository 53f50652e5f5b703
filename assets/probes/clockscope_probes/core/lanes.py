"""Lanes, and what can happen on one. Times are in seconds."""

from __future__ import annotations

import functools
import os
import sys
import threading
from _thread import get_ident
from collections.abc import Callable
from contextvars import ContextVar

from .. import FOLDER, note
from .stream import now, quoted, stream
from .text import as_json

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
    # The latest time at which any lane has left.
    furthest_left = 0

    def __init__(self, name: str, *, is_shared: bool = False) -> None:
        self.name = name
        self.who = quoted(name)
        self.is_open = False
        self.is_shared = is_shared
        # Whether time that goes back is a new episode, to be shown after the last.
        self.continues = is_shared
        # Whether it is rolled back on purpose. It then stays at its latest time while it goes over old ones.
        self.is_repeating = False
        # Whether it works inside calls, and not between a grant and a request.
        self.is_called = False
        # The thread whose stack says where it is.
        self.thread: int | None = None
        self.caller: Lane | None = None
        self.calling_thread: threading.Thread | None = None
        # In nanoseconds: its time, and how far that is ahead of the program's own.
        self.latest = self.offset = 0
        self._asked = 0
        self._interrupted: Lane | None = None
        self._groups = b',"groups":[%b]' % quoted(f"{script_name()} (pid {os.getpid()})")

    def join(self) -> Lane:
        """Also once more after it has left."""
        if not self.is_open:
            self.is_open = True
            present[self.name] = self
            write(b'{"ev":"join","who":%b%b,"t":%d,"wall":%d}\n' % (self.who, self._groups, self.latest, now()))
            self._groups = b""
        return self

    def nanos(self, seconds: float) -> int:
        return round(seconds * 1e9) + self.offset if 0 <= seconds < END_OF_TIME else self.latest

    def move_to(self, seconds: float) -> int:
        if 0 <= seconds < END_OF_TIME:
            time = round(seconds * 1e9) + self.offset
            if time >= self.latest or not self._stays(seconds, self.latest - time):
                self.latest = time
        return self.latest

    def _stays(self, seconds: float, back: int) -> bool:
        """Whether a time that has gone back is explained. If not, the report will call it a jump."""
        if back <= FLOAT_NOISE:
            return True
        if self.continues and not (self.is_repeating and seconds > 0):
            self.offset += back
            if not self.is_shared:
                self.line("event", name="time starts again")
            tell_of_restart()
        return self.continues or self.is_repeating

    def request(self, seconds: float | None) -> None:
        """It stops work, and waits for a time, or for no time in particular."""
        if not self.is_open:
            return
        if seconds is None or not 0 <= seconds < END_OF_TIME:
            write(b'{"ev":"request","who":%b,"wall":%d}\n' % (self.who, now()))
        else:
            time = round(seconds * 1e9) + self.offset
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
            try:
                caller = _threads.lane
            except AttributeError:
                caller = script_lane(self)
        self.caller = caller
        self.thread = caller.thread = get_ident()
        at_work.set(self)
        asked = begun = self.move_to(start)
        if start < end < END_OF_TIME:
            asked = round(end * 1e9) + self.offset
        self._asked = asked = asked if asked > begun else begun
        write(
            b'{"ev":"call","who":%b,"from":%b,"start":%d,"t":%d,"wall":%d}\n'
            % (self.who, caller.who, begun, asked, now())
        )
        return self

    def come_back(self, _result: object = None) -> None:
        """Ends a call that has reached its time."""
        if self.is_open:
            write(b'{"ev":"return","who":%b,"wall":%d}\n' % (self.who, now()))
        self.latest = self._asked
        self.caller = self.thread = None
        at_work.set(self._interrupted)

    def come_back_at(self, reached: float | None) -> None:
        """Ends a call at another time. With None, its time has not moved."""
        if reached is not None:
            self.latest = max(self.latest, self.nanos(reached))
        self.line("return", t=self.latest)
        self.caller = self.thread = None
        at_work.set(self._interrupted)

    def line(self, kind: str, **fields: object) -> None:
        """Any line of the trace, for what does not happen at every step."""
        if self.is_open:
            more = b"," + as_json(fields)[1:-1] if fields else b""
            write(b'{"ev":"%b","who":%b%b,"wall":%d}\n' % (kind.encode(), self.who, more, now()))

    def leave(self, **fields: object) -> None:
        if not self.is_shared:
            self.line("leave", **fields)
            self.is_open = False
            present.pop(self.name, None)
            Lane.furthest_left = max(Lane.furthest_left, self.latest)


def furthest() -> int:
    return max([Lane.furthest_left, *(lane.latest for lane in list(present.values()))])


@functools.cache
def tell_of_restart() -> None:
    note("notice", text="Time started again. Each episode is shown after the last, so times add up from the first.")


def shared_path(kind: str, name: str) -> str:
    """A file that stands for a name among all of the command's processes."""
    from zlib import adler32, crc32

    encoded = name.encode(errors="replace")
    return os.path.join(FOLDER, "names", f"{kind}-{encoded[:60].hex()}-{crc32(encoded):x}-{adler32(encoded):x}")


_claimed: dict[str, int] = {}
_shared: dict[str, Lane] = {}
# Held while making a lane that several threads use, since claiming its name lets them run.
_making = threading.RLock()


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
    """It has yet to join."""
    name = name[:200]
    own = _claim(name, LANES_A_NAME if may_share else sys.maxsize)
    if own is not None:
        return Lane(own)
    with _making:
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


def script_lane(callee: Lane | None = None) -> Lane:
    """The code that makes calls and is in no step itself."""
    lane = known_script_lane()
    if lane is not None:
        return lane
    thread = threading.current_thread()
    if thread is threading.main_thread() or _is_a_helper(thread, callee):
        with _making:
            if not _script:
                _script.append(new_lane(script_name(), may_share=False).join())
        lane = _script[0]
    else:
        lane = new_lane(f"{script_name()}/{thread.name}", may_share=False).join()
        _threads.ending = _ThreadLane(lane)
    if callee is not None:
        callee.calling_thread = thread
    _threads.lane = lane
    return lane


def known_script_lane() -> Lane | None:
    return getattr(_threads, "lane", None)


def _is_a_helper(thread: threading.Thread, callee: Lane | None) -> bool:
    """A pool's threads act for the main one, and so do threads that are made for one step."""
    target = getattr(thread, "_target", None)
    code = getattr(target, "__code__", None)
    earlier = callee.calling_thread if callee is not None else None
    return (
        getattr(target, "__module__", None) in ("concurrent.futures.thread", "multiprocessing.pool")
        or (code is not None and code.co_filename.startswith(FOLDER))
        or (earlier is not None and not earlier.is_alive())
    )


def thread_lane() -> Lane | None:
    """The lane that cannot go on without this thread."""
    ending: _ThreadLane | None = getattr(_threads, "ending", None)
    return at_work.get() or (ending.lane if ending is not None else None)


def forget() -> None:
    """After a fork, the lanes are the parent's."""
    global _making
    _making = threading.RLock()
    for lane in present.values():
        lane.is_open = False
    for table in (present, _shared, _script, _threads.__dict__):
        table.clear()
