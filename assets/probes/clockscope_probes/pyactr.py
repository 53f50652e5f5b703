"""pyactr: a lane for each module. The recorder makes events and phases of the actions, as of a printed trace."""

from __future__ import annotations

from collections import defaultdict
from typing import Any
from weakref import WeakKeyDictionary

from .core.probe import Probe
from .core.runs import Run, Runs


class Module:
    """Stands for one module of one simulation."""


def install(probe: Probe, module: Any) -> None:
    runs = Runs(probe)
    simulations: WeakKeyDictionary[object, tuple[Run, dict[str, Module]]] = WeakKeyDictionary()

    def created(simulation: Any, *_args: object, **_kwargs: object) -> None:
        simulations[simulation] = runs.begin(), defaultdict(Module)

    def before(simulation: Any, event: Any) -> None:
        if event.action == simulation._UNKNOWN:
            return
        run, modules = simulations[simulation]
        owner, time = modules[event.proc], float(event.time)
        lane = probe.lanes.get(id(owner)) or run.add_lane(owner, str(event.proc), time)
        lane.line("actr", name=str(event.action)[:1000], t=lane.move_to(time))

    probe.wrap(module.Simulation, "__init__", created)
    probe.wrap(module.Simulation, "__printevent__", before)
