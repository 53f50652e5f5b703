"""This process's events, on their way to the recorder. `docs/protocol.md` has the format.

They go into a mapped file: that needs no system call, and loses nothing to a hang or a kill. When it is full it is
copied to a numbered file and cleared, so the program waits for the recorder only if that is far behind.
"""

from __future__ import annotations

import mmap
import os
import time
from _thread import RLock
from struct import Struct

from .. import FOLDER, is_recorder_there, is_the_programs, leave_word
from . import clock
from .text import as_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

VERSION = 1
now = clock.now

JOIN, LEAVE, REQUEST, GRANT, CALL, RETURN, EVENT, REWIND, ARRIVE, USAGE, WRITE, READ = range(1, 13)
SEAL, NOTE = 14, 15
# An event's head, its fields, and the wall time.
pack_bare = Struct("<Qq").pack
pack_time = Struct("<Qdq").pack
pack_time_and_word = Struct("<Qdqq").pack
pack_join = Struct("<Qdqqq").pack
pack_call = Struct("<Qddqq").pack
pack_arrive = Struct("<QddqQQq").pack
pack_usage = Struct("<QQqqq").pack
pack_number = Struct("<Qqdq").pack
pack_digest = Struct("<QqQq").pack
NO_TIME = float("nan")

ANSWER_BYTES = 64
EVENTS_BEGIN = 16_384
SIZE = EVENTS_BEGIN + (1 << 18)
COPIES_AHEAD = 256
NOTE_BYTES = 1 << 17
_COUNTS = Struct("<QQ")
# The control page of a recorder that has gone: the gate is open.
_NO_CONTROL = bytes(16)


def head(kind: int, words: int, lane: int = 0, flags: int = 0) -> int:
    return kind | flags << 8 | words << 16 | lane << 32


def _discard(event: bytes, /) -> int:
    return 0


class Stream:
    def __init__(self) -> None:
        self.path = ""
        self.control: mmap.mmap | bytes = _NO_CONTROL
        self.map: mmap.mmap | None = None
        # A map closes its descriptor when it is freed, and by then the number may be the program's own.
        self._kept: list[object] = []
        self.forget()

    def forget(self) -> None:
        """After a fork, the file is the parent's."""
        self.close()
        self._lock = RLock()
        self._copies = 0
        self._words: dict[str, int] = {}
        # The nanoseconds for which the recorder has kept this process waiting.
        self.waited = 0

    def close(self) -> None:
        self._kept += [self.map, self.control]
        self.map, self.control = None, _NO_CONTROL
        # Raises `ValueError` when the stream is full: see `write`.
        self.put: Callable[[bytes], int] = _discard

    def open(self, script: str) -> bool:
        """Whether there is a recorder to write to."""
        name = f"{os.getpid()}-{now()}"
        self.path = os.path.join(FOLDER, "streams", name)
        try:
            with open(os.path.join(FOLDER, "control"), "rb") as file:
                control = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            self._kept.append(control)
            if control[8:12] != VERSION.to_bytes(4, "little"):
                return False
            with open(self.path + ".live", "w+b") as file:
                # Real zeros: writing to a hole in a map on a full disk would end the program.
                file.write(Struct("<II").pack(VERSION, os.getpid()).ljust(SIZE, b"\0"))
                file.flush()
                self.map = mmap.mmap(file.fileno(), SIZE)
        except OSError as error:
            self._lose(error)
            return False
        self.map.seek(EVENTS_BEGIN)
        self.control, self.put = control, self.map.write
        self.tell("hello", script=script, clock=clock.NAME, unix_ns=clock.calendar())
        leave_word(name)
        return True

    def _lose(self, error: OSError) -> None:
        if is_the_programs(error):
            raise error
        self.close()
        why = "".join(letter for letter in error.strerror or "" if letter.isalnum() or letter == " ")
        leave_word(f"lost-{os.getpid()}-{why}")

    def before_next_event(self, action: Callable[[], None]) -> None:
        if self.map is None:
            return
        put = self.map.write

        def once(event: bytes, /) -> int:
            self.put = put
            action()
            return put(event)

        self.put = once

    def position(self) -> int:
        return self._copies * SIZE + (self.map.tell() if self.map is not None else 0)

    def write(self, event: bytes) -> None:
        try:
            self.put(event)
        except ValueError:
            self.write_when_full(event)

    def tell(self, kind: str, /, **fields: object) -> None:
        text = as_json({"is": kind, **fields})
        words = (len(text) + 7) // 8
        if len(text) <= NOTE_BYTES:
            event = pack_bare(head(NOTE, words + 2), now())
            self.write(event[:8] + text.ljust(words * 8) + event[8:])
            self.write(pack_bare(head(SEAL, 2), now()))

    def word(self, text: str) -> int:
        """The number by which events refer to a text."""
        number = self._words.get(text)
        if number is None:
            with self._lock:
                number = len(self._words) + 1
                self.tell("word", id=number, text=text[:1000])
                self._words[text] = number
        return number

    def write_when_full(self, event: bytes) -> None:
        with self._lock:
            while self.map is not None:
                try:
                    self.put(event)
                    return
                except ValueError:
                    self._make_room(self.map)

    def _make_room(self, events: mmap.mmap) -> None:
        # Until it is cleared, every other thread finds it full and waits for the lock.
        events.seek(SIZE)
        if not self._wait_for_recorder():
            return self.close()
        try:
            with open(f"{self.path}.{self._copies}", "wb") as copy:
                copy.write(events[EVENTS_BEGIN:])
        except OSError as error:
            return self._lose(error)
        copies = self._copies = self._copies + 1
        try:
            events[8:24] = _COUNTS.pack(copies, copies - 1)
        finally:
            # Also if Ctrl+C comes just now, or the same events would be copied twice.
            events[EVENTS_BEGIN:] = bytes(SIZE - EVENTS_BEGIN)
            events[8:24] = _COUNTS.pack(copies, copies)
            events.seek(EVENTS_BEGIN)

    def _wait_for_recorder(self) -> bool:
        """Whether it is still there."""
        while is_recorder_there():
            if not os.access(f"{self.path}.{self._copies - COPIES_AHEAD}", os.F_OK):
                return True
            began = now()
            _sleep(0.002)
            self.waited += now() - began
        return False


# The program may replace the one in `time`.
_sleep = time.sleep
stream = Stream()
