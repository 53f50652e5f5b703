"""pyactr: a lane for each module. The recorder makes events and phases of the actions, as of a printed trace."""

from __future__ import annotations

from typing import Any
from weakref import WeakKeyDictionary

from .core.probe import Probe


class Module:
    """Stands for one module of one simulation."""


def install(probe: Probe, module: Any) -> None:
    modules: WeakKeyDictionary[object, dict[str, Module]] = WeakKeyDictionary()

    def before(simulation: Any, event: Any) -> None:
        if event.action == simulation._UNKNOWN:
            return
        owner = modules.setdefault(simulation, {}).setdefault(event.proc, Module())
        lane = probe.lanes.get(id(owner)) or probe.add_lane(owner, str(event.proc))
        lane.line("actr", name=str(event.action)[:1000], t=lane.move_to(float(event.time)))

    probe.wrap(module.Simulation, "__printevent__", before)
