"""SimPy: a lane for each process, named after its function. A resume is a grant, and a yield is a request.

Where something else drives the environment, from a step of its own or by `env.step()`, a resume is that one's call.
"""

from __future__ import annotations

import weakref
from _thread import get_ident
from typing import Any

from .core import lanes
from .core.lanes import Lane
from .core.probe import Probe
from .core.process import raised_in
from .core.runs import Run, Runs


class Clock:
    """What is known of one environment."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.is_running = False
        self.has_run = False


def install(probe: Probe, simpy: Any) -> None:
    realtime, timeout, pending = simpy.rt.RealtimeEnvironment, simpy.events.Timeout, simpy.events.PENDING
    runs = Runs(probe)
    clocks: dict[int, Clock] = {}

    def seconds(env: Any, time: Any) -> float:
        return float(time * env._factor if isinstance(env, realtime) else time)

    def clock_of(env: Any, *_args: object, **_kwargs: object) -> Clock:
        if id(env) not in clocks:
            clocks[id(env)] = Clock(runs.begin())
            weakref.finalize(env, clocks.pop, id(env), None).atexit = False
        return clocks[id(env)]

    def first_lane(process: Any, time: float) -> Lane | None:
        generator = process._generator
        frame = getattr(generator, "gi_frame", None)
        # pyactr runs on SimPy, and has a probe of its own.
        if frame is not None and frame.f_globals.get("__name__") == "pyactr.simulation":
            return None
        clock, outer = clock_of(process.env), lanes.at_work.get()
        lane = clock.run.add_lane(process, getattr(generator, "__name__", type(generator).__name__), time)
        lane.is_called = not clock.is_running or (outer is not None and outer.is_open)
        return lane

    def resume(process: Any, _event: object) -> tuple[Lane, Any] | None:
        time = seconds(process.env, process.env._now)
        lane = probe.lanes.get(id(process)) or first_lane(process, time)
        if lane is None:
            return None
        if lane.is_called:
            return (lane, process) if lane.call(time, time) else None
        lane.take_thread()
        lane.grant(time)
        return lane, process

    def yielded(resumed: tuple[Lane, Any], _result: object) -> None:
        lane, process = resumed
        is_alive, target = process._value is pending, process._target
        if lane.is_called:
            lane.come_back()
        else:
            lane.release_thread()
            if lane.is_shared or (is_alive and not isinstance(target, timeout)):
                lane.request(None)
            elif is_alive:
                lane.request(seconds(process.env, process.env._now + target._delay))
        if is_alive:
            return
        if not process._ok:
            raised_in(lane, process._value)
            # If nothing waits for it, its exception is about to end the run.
            if not process.callbacks and not process.defused:
                return
        probe.drop_lane(process)

    def entering(env: Any, until: object = None) -> tuple[Any, Lane | None]:
        """A script that runs the environment piece by piece works in between, and so gets a lane."""
        clock = clock_of(env)
        script = None
        if lanes.at_work.get() is None and (clock.has_run or lanes.known_script_lane()):
            script = lanes.script_lane()
            script.offset, script.continues = clock.run.offset, True
            script.request(seconds(env, until) if isinstance(until, (int, float)) else None)
        clock.is_running = True
        return env, script

    def left(entered: tuple[Any, Lane | None], _result: object) -> None:
        env, script = entered
        clock = clock_of(env)
        clock.is_running, clock.has_run = False, clock.run.has_lanes()
        if script is not None:
            script.thread = get_ident()
            script.grant(seconds(env, env._now))

    def keep_pace(env: Any, _result: object) -> None:
        clock_of(env).run.pace(1, seconds(env, env.env_start))

    probe.wrap(simpy.core.Environment, "__init__", clock_of)
    probe.wrap(simpy.core.Environment, "run", entering, left, left)
    probe.wrap(simpy.events.Process, "_resume", resume, yielded)
    for name in ("__init__", "sync"):
        probe.wrap(realtime, name, lambda env, *_, **__: env, keep_pace)
