"""libsumo: SUMO inside the script's own process, where its time costs nothing to ask for."""

from __future__ import annotations

from typing import Any

from .core.lanes import RESTARTS, Lane
from .core.probe import Probe, call_failed


def install(probe: Probe, libsumo: Any) -> None:
    get_time, get_step = libsumo.simulation.getTime, libsumo.simulation.getDeltaT

    def before(time: float = 0.0) -> Lane | None:
        start = get_time()
        lane = probe.lanes.get(id(libsumo)) or probe.add_lane(libsumo, "sumo", RESTARTS)
        return lane.call(start, time if time else start + get_step())

    # `simulationStep` and `simulation.step` call this, and then the listeners.
    probe.wrap(libsumo, "_libsumo_step", before, lambda lane, _: lane.come_back_at(get_time()), call_failed)
