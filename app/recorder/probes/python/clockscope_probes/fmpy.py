"""FMPy: a lane for each co-simulation FMU, of FMI 1, 2 or 3. The FMU works inside `doStep`."""

from __future__ import annotations

from typing import Any

from .core.lanes import RESTARTS, Lane
from .core.probe import Probe, call_failed


def install(probe: Probe, fmi: Any) -> None:
    version = fmi.__name__[-1]
    slave = getattr(fmi, f"FMU{version}Slave")

    def before(
        self: Any, currentCommunicationPoint: Any, communicationStepSize: Any, *_args: object, **_kwargs: object
    ) -> Lane | None:
        lane = probe.lanes.get(id(self)) or probe.add_lane(self, self.instanceName, RESTARTS)
        # A master may pass `ctypes` numbers.
        start = float(getattr(currentCommunicationPoint, "value", currentCommunicationPoint))
        return lane.call(start, start + float(getattr(communicationStepSize, "value", communicationStepSize)))

    def after_fmi3(lane: Lane, result: Any) -> None:
        _event, _terminate, returned_early, reached = result
        if returned_early:
            lane.come_back_at(reached)
        else:
            lane.come_back()

    def reset(self: Any) -> None:
        if lane := probe.lanes.get(id(self)):
            lane.rewind(is_reset=True)

    def roll_back(self: Any, *_args: object, **_kwargs: object) -> None:
        if lane := probe.lanes.get(id(self)):
            lane.event("state restored")
            lane.rewind()

    probe.wrap(slave, "doStep", before, after_fmi3 if version == "3" else Lane.come_back, call_failed)
    probe.wrap(slave, "reset", reset)
    probe.wrap(slave, "freeInstance", lambda self: probe.drop_lane(self))
    for name in ("setFMUstate", "setFMUState"):
        if hasattr(slave, name):
            probe.wrap(slave, name, roll_back)
