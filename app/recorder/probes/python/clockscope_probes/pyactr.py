"""pyactr: a lane for each module, from its first work. The recorder makes events and phases of the actions.

pyactr runs its modules as SimPy processes, and each time that one is resumed is a step.
"""

from __future__ import annotations

import sys
from collections import defaultdict
from typing import Any
from weakref import WeakKeyDictionary

from .core.frames import variables_of
from .core.lanes import AT_REST, Clock, Lane
from .core.probe import Probe
from .core.process import raised_in
from .simpy import due_time

# pyactr rounds its times so.
DECIMALS = 4


class Module:
    """Stands for one module of one simulation."""


class Simulation:
    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.modules: dict[str, Module] = defaultdict(Module)


def install(probe: Probe, module: Any) -> None:
    events = sys.modules["simpy.events"]
    simulations: WeakKeyDictionary[object, Simulation] = WeakKeyDictionary()
    # In real time, a module with nothing to do waits for the end of the run under way.
    end: float | None = None

    def has_moved(clock: Clock) -> bool:
        return any(lane.clock is clock for lane in probe.lanes.values())

    def created(simulation: Any, *_args: object, **_kwargs: object) -> None:
        simulations[simulation] = Simulation(probe.next_clock(has_moved))

    def lane_of(simulation: object, name: str, time: float) -> Lane:
        known = simulations[simulation]
        owner = known.modules[name]
        return probe.lanes.get(id(owner)) or probe.add_lane(owner, str(name), AT_REST, known.clock, time)

    def acting(simulation: Any, event: Any) -> None:
        if event.action != simulation._UNKNOWN:
            time = float(event.time)
            lane_of(simulation, event.proc, time).event(str(event.action), time, is_action=True)

    def lane_run_by(process: Any) -> Lane | None:
        frame = getattr(process._generator, "gi_frame", None)
        if frame is None or frame.f_globals.get("__name__") != module.__name__:
            return None
        variables, function = variables_of(frame), frame.f_code.co_name
        name = "PROCEDURAL" if function == "__procprocessGenerator__" else variables.get("name")
        # Every module has a process that waits for requests, whether or not the model uses it. This one does the work.
        if function == "__localprocess__":
            return lane_of(variables["self"], variables["name"], round(process.env._now, DECIMALS))
        return probe.lanes.get(id(simulations[variables["self"]].modules[name])) if name is not None else None

    def resuming(process: Any, _event: object) -> tuple[Lane, Any] | None:
        lane = lane_run_by(process)
        if lane is None:
            return None
        lane.take_thread()
        lane.grant(round(process.env._now, DECIMALS))
        return lane, process

    def resumed(step: tuple[Lane, Any], _result: object) -> None:
        lane, process = step
        if process.triggered and not process._ok:
            raised_in(lane, process._value)
        is_timed = isinstance(process._target, events.Timeout)
        lane.request(round(due_time(process.env._queue, process._target), DECIMALS) if is_timed else end)
        lane.release_thread()

    def running(simulation: Any, *_args: object, **_kwargs: object) -> Any:
        simulations[simulation].clock.set_running(True)
        return simulation

    def stopped(simulation: Any, _result: object) -> None:
        simulations[simulation].clock.set_running(False)

    def ran(simulation: Any, _result: object) -> None:
        """In real time it has waited for the end, however early its last action came."""
        lane = probe.lanes.get(id(simulations[simulation].modules["PROCEDURAL"]))
        if simulation._Simulation__realtime and lane is not None:
            lane.grant(float(simulation.show_time()), may_wait=False)
            lane.request(None)
        stopped(simulation, None)

    def waiting_for_end(simulation: Any, max_time: float = 1) -> Any:
        nonlocal end
        end = max_time if simulation._Simulation__realtime else None
        return running(simulation)

    probe.wrap(module.Simulation, "__init__", created)
    probe.wrap(module.Simulation, "__printevent__", acting)
    probe.wrap(module.Simulation, "run", waiting_for_end, ran, stopped)
    probe.wrap(module.Simulation, "step", running, stopped, stopped)
    probe.wrap(events.Process, "_resume", resuming, resumed)
