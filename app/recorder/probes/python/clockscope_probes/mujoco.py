"""MuJoCo: a lane for each `MjData`, named after its model. The physics works inside the call."""

from __future__ import annotations

from typing import Any

from .core.lanes import RESTARTS, Lane
from .core.probe import Probe, call_failed

# MuJoCo only counts its warnings. Reading the counts costs as much as recording a step, so it is done this seldom.
STEPS_BETWEEN_LOOKS = 31


def install(probe: Probe, mujoco: Any) -> None:
    steps = 0
    # The kinds of warning that have been told of. Each is told once.
    told: set[int] = set()

    def tell_warnings(lane: Lane, data: Any) -> None:
        for kind, count in enumerate(data.warning.number.tolist()):
            if count and kind not in told:
                told.add(kind)
                lane.tell("error", text=mujoco.mju_warningText(kind, data.warning[kind].lastinfo), is_warning=True)

    def before(m: Any, d: Any, nstep: int = 1) -> tuple[Lane, Any, float] | None:
        lane = probe.lanes.get(id(d))
        if lane is None:
            # The model's own name comes first among its names.
            lane = probe.add_lane(d, m.names.partition(b"\0")[0].decode(errors="replace") or "mujoco", RESTARTS)
            # Episodes are reset to zero, and a planner goes back to the present.
            lane.rewind()
        start = d.time
        return (lane, d, start) if lane.call(start, start + nstep * m.opt.timestep) else None

    def after(step: tuple[Lane, Any, float], _result: object) -> None:
        nonlocal steps
        lane, data, start = step
        steps += 1
        is_reset = data.time < start
        # A prime keeps it from always looking at the same one of several models that take turns.
        if is_reset or steps % STEPS_BETWEEN_LOOKS == 0:
            tell_warnings(lane, data)
        if not is_reset:
            lane.come_back()
        else:
            # Nobody asked for this one, so it is to be reported as a jump.
            lane.event("MuJoCo resets an unstable simulation")
            lane.come_back_at(data.time, has_jumped=True)

    # Of a step in two halves, the second moves time.
    for name in ("mj_step", "mj_step2"):
        probe.wrap(mujoco, name, before, after, lambda step, error: call_failed(step[0], error))
