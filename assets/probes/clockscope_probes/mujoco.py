"""MuJoCo: a lane for each `MjData`, named after its model. The physics works inside the call."""

from __future__ import annotations

from typing import Any

from .core.lanes import Lane
from .core.probe import Probe, call_failed


def install(probe: Probe, mujoco: Any) -> None:
    def before(m: Any, d: Any, nstep: int = 1) -> Lane | None:
        lane = probe.lanes.get(id(d))
        if lane is None:
            # The model's own name comes first among its names.
            lane = probe.take_lane(d, m.names.partition(b"\0")[0].decode(errors="replace") or "mujoco")
            # Episodes are reset to zero, and a planner goes back to the present.
            lane.continues = lane.is_repeating = True
        start = d.time
        return lane.call(start, start + nstep * m.opt.timestep)

    # Of a step in two halves, the second moves time.
    for name in ("mj_step", "mj_step2"):
        probe.wrap(mujoco, name, before, Lane.come_back, call_failed)
