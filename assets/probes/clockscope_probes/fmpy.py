"""FMPy: a lane for each co-simulation FMU, of FMI 1, 2 or 3. The FMU works inside `doStep`."""

from __future__ import annotations

from typing import Any

from .core.lanes import Lane
from .core.probe import Probe, call_failed


def install(probe: Probe, fmi: Any) -> None:
    version = fmi.__name__[-1]
    slave = getattr(fmi, f"FMU{version}Slave")

    def before(
        self: Any, currentCommunicationPoint: Any, communicationStepSize: Any, *_args: object, **_kwargs: object
    ) -> tuple[Lane, float] | None:
        lane = probe.lanes.get(id(self)) or probe.add_lane(self, self.instanceName)
        start = _number(currentCommunicationPoint)
        end = start + _number(communicationStepSize)
        if lane.is_repeating:
            start, end = lane.hold(start), lane.hold(end)
        return (lane, end) if lane.call(start, end) else None

    def after(step: tuple[Lane, float], result: Any) -> None:
        lane, end = step
        if version == "3":
            _event, _terminate, returned_early, reached = result
            if returned_early:
                end = lane.hold(reached)
        lane.come_back(end)

    def reset(self: Any) -> None:
        if id(self) in probe.lanes:
            probe.lanes[id(self)].continues = True

    def roll_back(self: Any, *_args: object, **_kwargs: object) -> None:
        if id(self) in probe.lanes:
            probe.lanes[id(self)].is_repeating = True
            probe.lanes[id(self)].line("event", name="state restored")

    probe.wrap(slave, "doStep", before, after, lambda step, error: call_failed(step[0], error))
    probe.wrap(slave, "reset", reset)
    probe.wrap(slave, "freeInstance", lambda self: probe.drop_lane(self))
    for name in ("setFMUstate", "setFMUState"):
        if hasattr(slave, name):
            probe.wrap(slave, name, roll_back)


def _number(value: Any) -> float:
    """A master may pass `ctypes` numbers."""
    return float(getattr(value, "value", value))
