"""This process's lines, on their way to the recorder.

They are JSON lines of the trace, and lines after a `!` that only the recorder reads. They go into a mapped file: that
needs no system call, and loses nothing to a hang or a kill. When it is full it is copied to a numbered file and
cleared, so the program never waits for the recorder. `app/src/record/stream.rs` is the other end.
"""

from __future__ import annotations

import mmap
import os
import struct
import sys
import time
from _thread import RLock
from collections.abc import Callable

from .. import FOLDER, note
from .text import as_json

# Before 3.10, `perf_counter` counts from each process's own start on Windows and macOS.
now = time.perf_counter_ns if sys.platform == "linux" or sys.version_info >= (3, 10) else time.time_ns

SIZE = 1 << 18
# How many times the lines have been copied out, and how many times they have then been cleared.
HEADER = struct.Struct("<QQ")
# The longest text in a line, in characters, so that any line fits.
TEXT_LIMIT = 16_000


def quoted(text: str) -> bytes:
    return as_json(text[-TEXT_LIMIT:])


class Stream:
    def __init__(self) -> None:
        self.path = ""
        # A map closes its descriptor when it is freed, and by then the number may be the program's own.
        self._inherited: list[mmap.mmap | None] = []
        self._map: mmap.mmap | None = None
        self.forget()

    def forget(self) -> None:
        """After a fork, the file is the parent's."""
        self._inherited.append(self._map)
        self._map = None
        self._put: Callable[[bytes], int] = _discard
        self._lock = RLock()
        self._copies = 0

    def open(self) -> None:
        self.path = os.path.join(FOLDER, "streams", f"{os.getpid()}-{now()}")
        with open(self.path + ".live", "w+b") as file:
            # Real zeros: writing to a hole in a map on a full disk would end the program.
            file.write(bytes(SIZE))
            file.flush()
            self._map = mmap.mmap(file.fileno(), SIZE)
        self._map.seek(HEADER.size)
        self._put = self._map.write
        # A mapped file cannot be renamed on Windows.
        open(self.path + ".ready", "wb").close()

    def before_next_line(self, action: Callable[[], None]) -> None:
        if self._map is None or self._put is _discard:
            return
        put = self._map.write

        def once(line: bytes, /) -> int:
            self._put = put
            action()
            return put(line)

        self._put = once

    def position(self) -> int:
        return self._copies * SIZE + (self._map.tell() if self._map is not None else 0)

    def write(self, line: bytes) -> None:
        try:
            self._put(line)
        except ValueError:
            self._write_when_full(line)

    def tell(self, kind: str, **fields: object) -> None:
        """For the recorder alone."""
        self.write(b"!" + as_json({"is": kind, **fields}) + b"\n")

    def _write_when_full(self, line: bytes) -> None:
        with self._lock:
            while self._map is not None and len(line) < SIZE - HEADER.size:
                try:
                    self._put(line)
                    return
                except ValueError:
                    self._make_room(self._map)

    def _make_room(self, lines: mmap.mmap) -> None:
        # Until it is cleared, every other thread finds it full and waits for the lock.
        lines.seek(SIZE)
        try:
            if sys.platform != "win32":
                os.kill(int(os.environ.get("CLOCKSCOPE_PID", os.getpid())), 0)
            with open(f"{self.path}.{self._copies}", "wb") as copy:
                copy.write(lines)
        except OSError as error:
            self._put = _discard
            note("lost", pid=os.getpid(), why=error.strerror)
            return
        self._copies += 1
        lines[: HEADER.size] = HEADER.pack(self._copies, self._copies - 1)
        lines[HEADER.size :] = bytes(SIZE - HEADER.size)
        lines[: HEADER.size] = HEADER.pack(self._copies, self._copies)
        lines.seek(HEADER.size)


def _discard(line: bytes, /) -> int:
    return 0


stream = Stream()
