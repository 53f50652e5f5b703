"""pyactr: a lane for each module. The recorder makes events and phases of the actions, as of a printed trace."""

from __future__ import annotations

from collections import defaultdict
from typing import Any
from weakref import WeakKeyDictionary

from .core.lanes import AT_REST, Clock
from .core.probe import Probe


class Module:
    """Stands for one module of one simulation."""


def install(probe: Probe, module: Any) -> None:
    simulations: WeakKeyDictionary[object, tuple[Clock, dict[str, Module]]] = WeakKeyDictionary()

    def has_moved(clock: Clock) -> bool:
        return any(lane.clock is clock for lane in probe.lanes.values())

    def created(simulation: Any, *_args: object, **_kwargs: object) -> None:
        simulations[simulation] = probe.next_clock(has_moved), defaultdict(Module)

    def before(simulation: Any, event: Any) -> None:
        if event.action == simulation._UNKNOWN:
            return
        clock, modules = simulations[simulation]
        owner, time = modules[event.proc], float(event.time)
        lane = probe.lanes.get(id(owner)) or probe.add_lane(owner, str(event.proc), AT_REST, clock, time)
        lane.event(str(event.action), time, is_action=True)

    probe.wrap(module.Simulation, "__init__", created)
    probe.wrap(module.Simulation, "__printevent__", before)
