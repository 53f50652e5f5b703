from __future__ import annotations

import contextlib
import json
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass

from ._time import nanoseconds


@dataclass
class Step:
    granted: int
    """The time asked for, unless you set the one that the call really returned."""


class Trace:
    """Writes a trace around another simulator's blocking step call, which keeps its own clock.

    Wall time is the machine's monotonic clock, so the files of programs on one machine can be joined.
    """

    def __init__(self, path: str | os.PathLike[str], who: str, *, start: int = 0) -> None:
        self._who = who
        # Each line is written at once, so a hang or a kill loses nothing and the file can be followed.
        self._file = open(path, "w", encoding="utf-8", buffering=1)
        self._write("grant", t=nanoseconds(start))

    @contextlib.contextmanager
    def step(self, to: int) -> Iterator[Step]:
        """Wraps a call that blocks until simulated time ``to``. If it raises, the request stays ungranted."""
        step = Step(nanoseconds(to))
        self._write("request", t=step.granted)
        yield step
        self._write("grant", t=nanoseconds(step.granted))

    def event(self, name: str) -> None:
        """Marks an event at the time last granted."""
        self._write("event", name=name)

    def close(self) -> None:
        if not self._file.closed:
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
        self._file.write(json.dumps({"ev": kind, "who": self._who, "wall": time.monotonic_ns(), **fields}) + "\n")
