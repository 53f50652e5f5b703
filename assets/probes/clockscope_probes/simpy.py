"""SimPy: a lane for each process, named after its function. A resume is a grant, and a yield is a request."""

from __future__ import annotations

from typing import Any

from .core import lanes
from .core.lanes import Lane
from .core.probe import Probe
from .core.process import raised_in


def install(probe: Probe, simpy: Any) -> None:
    realtime, timeout, pending = simpy.rt.RealtimeEnvironment, simpy.events.Timeout, simpy.events.PENDING

    def seconds(env: Any, time: Any) -> float:
        return float(time * env._factor if isinstance(env, realtime) else time)

    def started(process: Any, _result: object) -> None:
        generator = process._generator
        frame = getattr(generator, "gi_frame", None)
        # pyactr runs on SimPy, and has a probe of its own.
        if frame is not None and frame.f_globals.get("__name__") == "pyactr.simulation":
            return
        lane = probe.add_lane(process, getattr(generator, "__name__", type(generator).__name__))
        if not lane.is_shared or lane.thread is None:
            lane.request(None if lane.is_shared else seconds(process.env, process.env._now))

    def resume(process: Any, _event: object) -> tuple[Lane, Any] | None:
        lane = probe.lanes.get(id(process))
        if lane is None:
            return None
        lane.take_thread()
        lane.grant(seconds(process.env, process.env._now))
        return lane, process

    def yielded(resumed: tuple[Lane, Any], _result: object) -> None:
        lane, process = resumed
        lane.release_thread()
        target = process._target
        if process._value is pending:
            knows_time = isinstance(target, timeout) and not lane.is_shared
            lane.request(seconds(process.env, process.env._now + target._delay) if knows_time else None)
            return
        if lane.is_shared:
            lane.request(None)
        if not process._ok:
            raised_in(lane, process._value)
            # If nothing waits for it, its exception is about to end the run.
            if not process.callbacks and not process.defused:
                return
        probe.drop_lane(process)

    def keep_pace(env: Any, _result: object) -> None:
        lanes.pace(1, seconds(env, env.env_start))

    probe.wrap(simpy.events.Process, "__init__", _first, started)
    probe.wrap(simpy.events.Process, "_resume", resume, yielded)
    probe.wrap(realtime, "__init__", _first, keep_pace)
    probe.wrap(realtime, "sync", _first, keep_pace)


def _first(self: object, *_args: object, **_kwargs: object) -> object:
    return self
