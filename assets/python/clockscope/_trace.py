from __future__ import annotations

import contextlib
import json
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from ._time import nanoseconds, wall


def _for_appending(path: str | os.PathLike[str]) -> int | str | os.PathLike[str]:
    """On Windows, Python seeks to the end and then writes, so two processes would write over each other's lines."""
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        append_only, share_all, open_or_create = 0x4 | 0x10_0080, 0x7, 4
        create = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
        create.restype = ctypes.c_ssize_t
        handle = create(os.fspath(path), append_only, share_all, None, open_or_create, 0, None)
        if handle == -1:
            raise ctypes.WinError(ctypes.get_last_error())
        return msvcrt.open_osfhandle(handle, os.O_NOINHERIT)
    return path


@dataclass
class Step:
    granted: int
    """The time asked for, unless you set the one that the call really returned."""


class Trace:
    """Writes a trace around another simulator's blocking step call, which keeps its own clock.

    Use `call` where the simulator works inside the call, as in FMI and TraCI, and `step` where the program only waits
    there for others, as in HELICS. The wrong one blames the wrong side.

    Wall time is the machine's monotonic clock, so the files of programs on one machine can be joined.
    """

    def __init__(self, path: str | os.PathLike[str], who: str, *, start: int = 0) -> None:
        self._who = who
        self._start = nanoseconds(start)
        self._reached: dict[str, int] = {}
        # Each line is written at once, so a hang or a kill loses nothing and the file can be followed.
        is_shared = os.fspath(path) == os.environ.get("CLOCKSCOPE_TRACE")
        self._file = open(_for_appending(path) if is_shared else path, "a" if is_shared else "w", 1, "utf-8")
        self._write("grant", t=self._start)

    @contextlib.contextmanager
    def step(self, to: int) -> Iterator[Step]:
        """Wraps a call that waits for simulated time ``to``. If it raises, the request stays ungranted."""
        step = Step(nanoseconds(to))
        self._write("request", t=step.granted)
        yield step
        self._write("grant", t=nanoseconds(step.granted))

    @contextlib.contextmanager
    def call(self, who: str, to: int) -> Iterator[Step]:
        """Wraps a call in which ``who`` works to reach simulated time ``to``. If it raises, ``who`` has not moved."""
        step = Step(nanoseconds(to))
        self._reached.setdefault(who, self._start)
        self._write("call", who=who, t=step.granted, **{"from": self._who})
        try:
            yield step
        except Exception as error:
            self._write("return", who=who, t=self._reached[who], note=f"it raised {type(error).__name__}")
            raise
        self._reached[who] = nanoseconds(step.granted)
        self._write("return", who=who, t=self._reached[who])

    def event(self, name: str) -> None:
        """Marks an event at the time last granted."""
        self._write("event", name=name)

    def close(self) -> None:
        if not self._file.closed:
            for callee in self._reached:
                self._write("leave", who=callee)
            self._write("leave")
            self._file.close()

    def __enter__(self) -> Trace:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if error is not None:
            self._write("leave", flags=["failed"], note=f"it raised {type(error).__name__}")
            self._file.close()
        self.close()

    def _write(self, kind: str, **fields: object) -> None:
        self._file.write(json.dumps({"ev": kind, "who": self._who, "wall": wall(), **fields}) + "\n")
