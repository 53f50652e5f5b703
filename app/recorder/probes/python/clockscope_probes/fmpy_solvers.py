"""An FMU for model exchange has no step of its own. It works inside that of the solver which FMPy gives it."""

from __future__ import annotations

from typing import Any

from .core.lanes import RESTARTS, Lane
from .core.probe import Probe, call_failed
from .fmpy import lane_of, learn_names, shared_probe


def install(_probe: Probe, module: Any) -> None:
    probe = shared_probe()

    def before(self: Any, t: float, tNext: float) -> Lane | None:
        fmu = getattr(self.set_x, "__self__", None)
        if hasattr(fmu, "instanceName"):
            return lane_of(fmu).call(float(t), float(tNext))
        lane = probe.lanes.get(id(self)) or probe.add_lane(self, type(self).__name__, RESTARTS)
        return lane.call(float(t), float(tNext))

    def after(lane: Lane, result: Any) -> None:
        """It stops early at a state event."""
        lane.come_back_at(float(result[-1]))

    solver = module.CVodeSolver if module.__name__ == "fmpy.sundials" else module.ForwardEuler
    probe.wrap(solver, "step", before, after, call_failed)
    if module.__name__ == "fmpy.simulation":
        probe.wrap(module, "instantiate_fmu", learn_names)
