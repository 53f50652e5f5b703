"""Where this process is stuck.

A thread of ours looks whenever the process has written nothing for a moment. It cannot run while C code holds the
interpreter's lock, so it keeps putting off a dump by `faulthandler`, which needs no lock. Neither sends a signal: that
would cut the program's own sleeps short.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` is slow to import.
import faulthandler
import os
import sys
import threading
from _thread import allocate_lock, get_ident, start_new_thread
from collections.abc import Iterable, Iterator
from types import FrameType, TracebackType

from .. import CODE, is_recorder_there, is_the_programs
from . import gate, lanes
from .stream import stream
from .text import frame_text

LOOK_EVERY = 0.2
DUMP_AFTER = 1.0
FRAMES_KEPT = 40
# In characters.
TEXT_LIMIT = 8_000
STACKS_TOLD = 12
# Far from the numbers that a program which closes all its descriptors would open next.
HIGH_DESCRIPTOR = 200
# Windows would otherwise change the line ends.
_AS_BYTES = getattr(os, "O_BINARY", 0)

_dump_later = faulthandler.dump_traceback_later


def _is_ours(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(CODE)


def _text(outermost_first: Iterable[tuple[FrameType, int]]) -> str:
    frames = [(frame, line) for frame, line in outermost_first if not _is_ours(frame)][-FRAMES_KEPT:]
    return "\n".join(frame_text(frame.f_code, line or 0) for frame, line in frames)[-TEXT_LIMIT:]


def outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def of_frame(innermost: FrameType) -> str:
    return _text(reversed([(frame, frame.f_lineno) for frame in outwards(innermost)]))


def here() -> str:
    return of_frame(sys._getframe())


def of_exception(error: BaseException) -> str:
    entries, entry = [], error.__traceback__
    while entry is not None:
        entries.append((entry.tb_frame, entry.tb_lineno))
        entry = entry.tb_next
    try:
        said = str(error)[:1000]
    except Exception:
        said = ""
    return f"{_text(entries)}\n{type(error).__name__}" + (f": {said}" if said else "")


def without_our_frames(first: TracebackType | None) -> TracebackType | None:
    while first is not None and _is_ours(first.tb_frame):
        first = first.tb_next
    entry = first
    while entry is not None:
        if entry.tb_next is not None and _is_ours(entry.tb_next.tb_frame):
            entry.tb_next = entry.tb_next.tb_next
        else:
            entry = entry.tb_next
    return first


class Watcher:
    def __init__(self) -> None:
        self._has_timer = True
        self._handles_faults = False
        self._dump = -1
        self.forget()

    def forget(self) -> None:
        self._pid = 0
        self._is_running = False
        self._go_on, self._running = allocate_lock(), allocate_lock()

    def start(self) -> None:
        self._pid = os.getpid()
        self._dump = os.open(stream.path + ".dump", os.O_WRONLY | os.O_CREAT | os.O_APPEND | _AS_BYTES)
        if sys.platform != "win32":
            import fcntl

            try:
                low, self._dump = self._dump, fcntl.fcntl(self._dump, fcntl.F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR)
                os.close(low)
            except OSError:
                pass  # The limit on descriptors is lower than that.
        if self._handles_faults or not faulthandler.is_enabled():
            self._handles_faults = True
            faulthandler.enable(self._dump, all_threads=False)
        self._run()

    def stop(self) -> None:
        """Also before a fork, since a child would wait for ever for the timer's thread."""
        if self._is_running:
            self._is_running = False
            self._go_on.release()
            with self._running:
                pass

    def resume(self) -> None:
        if self._pid != os.getpid():
            return
        if sys.version_info < (3, 12):
            self._run()
        else:
            # `fork` is about to count the threads, and would warn of ours.
            stream.before_next_event(self._run)

    def give_up_timer(self, *_args: object, **_kwargs: object) -> None:
        """There is only one, and the program wants it."""
        self._has_timer = False

    def _run(self) -> None:
        if not self._is_running:
            self._is_running = True
            self._go_on.acquire(blocking=False)
            self._running.acquire()
            self._put_off_dump()
            start_new_thread(self._watch, ())

    def _watch(self) -> None:
        try:
            if sys.platform != "win32":
                _signal.pthread_sigmask(_signal.SIG_BLOCK, _signal.valid_signals())
            position, told = stream.position(), None
            while not self._go_on.acquire(timeout=LOOK_EVERY):
                if not is_recorder_there():
                    return stream.close()
                self._put_off_dump()
                tell_frames_if_asked()
                lanes.dismiss_orphans()
                if position != stream.position():
                    told = None
                elif (seen := self._look()) != told:
                    told = seen
                    stream.tell("stacks", **seen)
                position = stream.position()
        except Exception:
            pass  # A hang is then named without its stack.
        finally:
            if self._has_timer:
                faulthandler.cancel_dump_traceback_later()
            self._running.release()

    def _put_off_dump(self) -> None:
        if not self._has_timer:
            return
        try:
            is_still_ours = os.path.samestat(os.fstat(self._dump), os.stat(stream.path + ".dump"))
        except OSError:
            is_still_ours = False
        if is_still_ours:
            # Any earlier dump is out of date, since this thread runs again.
            os.ftruncate(self._dump, 0)
            _dump_later(DUMP_AFTER, file=self._dump)
        else:
            self._has_timer = False
            faulthandler.cancel_dump_traceback_later()

    def _look(self) -> dict[str, object]:
        frames = sys._current_frames()
        frames.pop(get_ident(), None)
        main = frames.get(threading.main_thread().ident or 0)
        threads = {lane: thread for lane, thread in lanes.threads().items() if thread in frames}
        stacks = [[lane.number, of_frame(frames[thread])] for lane, thread in list(threads.items())[:STACKS_TOLD]]
        return {"main": of_frame(main) if main is not None else "", "lanes": stacks}


class _Looks:
    """The recorder's count of its requests for frames, as last answered."""

    answered = 0


def tell_frames_if_asked() -> None:
    asked = stream.control[1]
    if asked != _Looks.answered and stream.control[0]:
        _Looks.answered = asked
        try:
            from . import frames

            frames.tell()
        except Exception as error:
            # The lanes are then shown without their variables.
            if is_the_programs(error):
                raise


watcher = Watcher()
gate.while_held.append(tell_frames_if_asked)
