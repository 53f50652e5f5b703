"""The calls that a script makes to its simulator between steps. There can be millions, so they are summed by name."""

from __future__ import annotations

import threading
from struct import Struct

from .lanes import Lane
from .stream import head, now, stream

TRIPS = 22
# In nanoseconds. A client that only polls makes no step before which to tell.
TELL_EVERY = 200_000_000
_pack = Struct("<Qqqqq").pack


class Trips(threading.local):
    def __init__(self) -> None:
        # By lane and name: how many, and their wall time.
        self._sums: dict[tuple[Lane, str], list[int]] = {}
        self._due = 0

    def add(self, lane: Lane, name: str, took: int) -> None:
        sums = self._sums.setdefault((lane, name), [0, 0])
        sums[0] += 1
        sums[1] += took
        if now() > self._due:
            self.tell()

    def tell(self) -> None:
        for (lane, name), (count, took) in self._sums.items():
            if lane.is_open:
                stream.write(_pack(head(TRIPS, 5, lane.number), stream.word(name), count, took, now()))
        self._sums.clear()
        self._due = now() + TELL_EVERY
