"""For a library whose lanes share one clock, which starts again with each replication."""

from __future__ import annotations

from _thread import get_ident

from . import lanes
from .lanes import Lane
from .probe import Probe
from .stream import now, stream


class Run:
    def __init__(self, probe: Probe, offset: int) -> None:
        self.offset = offset
        self._probe = probe
        # Each lane's latest owner.
        self._owners: dict[Lane, int] = {}

    def nanos(self, seconds: float) -> int:
        return self.offset + (round(seconds * 1e9) if 0 <= seconds < lanes.END_OF_TIME else 0)

    def add_lane(self, owner: object, name: str, seconds: float, *, may_share: bool = True) -> Lane:
        """It takes up the lane of an earlier owner of that name, if one has left."""
        time = self.nanos(seconds)
        lane = self._probe.find_lane(name, time, may_share=may_share)
        lane.offset, lane.latest = self.offset, max(lane.latest, time)
        self._owners[lane] = id(owner)
        if self.offset:
            lanes.tell_of_restart()
        return self._probe.give(owner, lane)

    def pace(self, speed: float, seconds: float) -> None:
        """From this simulated time, which is now, it is meant to keep to real time."""
        stream.write(b'{"ev":"pace","speed":%a,"t":%d,"wall":%d}\n' % (float(speed), self.nanos(seconds), now()))

    def has_lanes(self) -> bool:
        return bool(self._owners)

    def reached(self) -> int:
        return max((lane.latest for lane in self._owners), default=self.offset)

    def end(self) -> None:
        for lane, key in list(self._owners.items()):
            if self._probe.lanes.get(key) is lane:
                self._probe.drop_key(key)


class Runs:
    def __init__(self, probe: Probe) -> None:
        self._probe = probe
        # By whoever began it: a lane in its step, or else a thread.
        self._last: dict[object, Run] = {}

    def begin(self) -> Run:
        """If the one before has moved, it is over and this comes after it. If not, the two are to run side by side."""
        beginner = lanes.at_work.get() or get_ident()
        last = self._last.get(beginner)
        if last is not None and last.reached() > last.offset:
            last.end()
        run = self._last[beginner] = Run(self._probe, last.reached() if last is not None else 0)
        return run
