"""SimPy: a lane for each process, named after its function. A resume is a grant, and a yield is a request.

Where something else drives the environment, from a step of its own or by `env.step()`, a resume is that one's call.
A SimPy step can take under a microsecond, so the usual one has a wrapper of its own, with nothing in it to spare.
"""

from __future__ import annotations

import weakref
from _thread import get_ident
from functools import partial
from time import sleep
from types import FrameType
from typing import Any

from . import hide_frame, simpy_realtime, simpy_resources, simpy_slips
from .core import gate, lanes, process
from .core.lanes import Clock, Lane, Worker
from .core.probe import Probe
from .core.stream import NO_TIME, now, pack_time, stream
from .core.usage import measure, meter
from .stand_ins import disguised

# A timeout that was made earlier is looked for in a queue of up to this many events. Past that, its time is not known.
QUEUE_SEARCHED = 2_000


class ProcessLane(Lane):
    # Whether its resumes are grants, and not calls.
    is_granted = False

    def own_frames(self) -> list[FrameType]:
        generator = getattr(self.owner() if self.owner is not None else None, "_generator", None)
        frames: list[FrameType] = []
        while getattr(generator, "gi_frame", None) is not None and not getattr(generator, "gi_running", True):
            frames.insert(0, generator.gi_frame)  # type: ignore[union-attr]
            generator = generator.gi_yieldfrom  # type: ignore[union-attr]
        return frames


class Environment(Worker):
    """What is known of one environment. While it runs, it says which of its processes is at work."""

    def __init__(self, env: Any, clock: Clock, probe: Probe) -> None:
        self.env = weakref.ref(env)
        self.clock = clock
        self.start = env._now
        self.has_run = False
        self.has_lanes = False
        self._probe = probe

    def lane_at_work(self) -> Lane | None:
        return self._probe.lanes.get(id(getattr(self.env(), "_active_proc", None)))

    def has_moved(self) -> bool:
        return bool(getattr(self.env(), "_now", self.start) > self.start)


def seconds(env: Any, time: float) -> float:
    """A real-time environment's factor is the seconds in its unit."""
    return float(time * getattr(env, "_factor", 1))


def name_of(generator: Any, first_of_name: dict[str, tuple[str, str]]) -> str:
    """Lanes of one name count as instances of one function, so a second function of that name gets a longer one."""
    name: str = getattr(generator, "__name__", type(generator).__name__)
    frame = getattr(generator, "gi_frame", None)
    if frame is None or frame.f_code.co_name != name:
        return name
    module, full_name = frame.f_globals.get("__name__", ""), generator.__qualname__.replace(".<locals>", "")
    first = first_of_name.setdefault(name, (module, full_name))
    if first == (module, full_name):
        return name
    return f"{module}.{full_name}" if full_name in (name, first[1]) else str(full_name)


def due_time(queue: list[Any], event: object) -> float:
    """When a timeout is due. A new one lies on the heap's path from its last leaf to its root."""
    index = len(queue)
    while index:
        if queue[index - 1][3] is event:
            return queue[index - 1][0]  # type: ignore[no-any-return]
        index >>= 1
    searched = queue if len(queue) <= QUEUE_SEARCHED else []
    return next((entry[0] for entry in searched if entry[3] is event), NO_TIME)


def install(probe: Probe, simpy: Any) -> None:
    realtime, timeout, pending = simpy.rt.RealtimeEnvironment, simpy.events.Timeout, simpy.events.PENDING
    environments: dict[int, Environment] = {}
    first_of_name: dict[str, tuple[str, str]] = {}

    def has_moved(clock: Clock) -> bool:
        """One whose environment has been freed is over too."""
        return all(known.has_moved() for known in list(environments.values()) if known.clock is clock)

    def environment_of(env: Any) -> Environment:
        if id(env) not in environments:
            clock = probe.next_clock(has_moved, seconds(env, 1))
            environments[id(env)] = Environment(env, clock, probe)
            # The callback runs no Python code, in which Ctrl+C would be lost.
            environments[id(env)].env = weakref.ref(env, partial(environments.pop, id(env)))
        return environments[id(env)]

    def first_lane(resumed: Any) -> ProcessLane | None:
        generator = resumed._generator
        frame = getattr(generator, "gi_frame", None)
        # pyactr runs on SimPy, and has a probe of its own.
        if frame is not None and frame.f_globals.get("__name__") == "pyactr.simulation":
            return None
        known = environment_of(resumed.env)
        known.has_lanes = True
        process.begin()
        lane = ProcessLane(name_of(generator, first_of_name), 0, known.clock, resumed.env._now)
        lane.is_granted = lanes.at_work.get() is known
        probe.give(resumed, lane)
        return lane

    def ended(lane: Lane, resumed: Any) -> None:
        if not resumed._ok:
            process.raised_in(lane, resumed._value)
            # If nothing waits for it, its exception is about to end the run.
            if not resumed.callbacks and not resumed.defused:
                return
        probe.drop_lane(resumed)

    def calling(resumed: Any, _event: object) -> tuple[Lane, Any] | None:
        lane = probe.lanes[id(resumed)]
        return (lane, resumed) if lane.call(resumed.env._now, resumed.env._now) else None

    def called(token: tuple[Lane, Any], _result: object) -> None:
        lane, resumed = token
        lane.come_back()
        if resumed._value is not pending:
            ended(lane, resumed)

    original = simpy.events.Process._resume
    resume_as_call = probe.wrapped(original, calling, called)
    own_lanes: dict[int, Any] = probe.lanes

    def resume(resumed: Any, event: object) -> None:
        try:
            try:
                lane = own_lanes.get(id(resumed)) or (first_lane(resumed) if probe.is_on else None)
                if lane is not None and lane.is_granted:
                    env = resumed.env
                    time, delay = env._now, 0.0
                    if stream.control[0]:
                        lane.thread = get_ident()
                        delay = gate.wait(lane, time, time, None)
                        lane.thread = None
                    wall = now()
                    step = pack_time(lane.grant_head, time, wall if wall < meter.due else measure(lane.number))
                    try:
                        stream.put(step)
                    except ValueError:
                        stream.write_when_full(step)
                    if delay:
                        sleep(delay)
            except Exception as fault:
                lane = None
                probe.step_aside(fault)
            if lane is not None and not lane.is_granted:
                return resume_as_call(resumed, event)  # type: ignore[no-any-return]
            original(resumed, event)
            if lane is None or not lane.is_open:
                return
            try:
                if resumed._value is not pending:
                    lane.thread = get_ident()
                    return ended(lane, resumed)
                target, time = resumed._target, NO_TIME
                if isinstance(target, timeout):
                    newest = env._queue[-1]
                    time = newest[0] if newest[3] is target else due_time(env._queue, target)
                wall = now()
                step = pack_time(lane.request_head, time, wall if wall < meter.due else measure(lane.number))
                try:
                    stream.put(step)
                except ValueError:
                    stream.write_when_full(step)
            except Exception as fault:
                probe.step_aside(fault)
        except BaseException as error:
            hide_frame(error)
            raise

    def entering(env: Any, until: object = None) -> tuple[Any, Lane | None, Worker | None]:
        """A script that runs the environment piece by piece works in between, and so gets a lane."""
        known, outer, script = environment_of(env), lanes.at_work.get(), None
        if lanes.working() is None:
            if known.has_run or lanes.known_script_lane():
                script = lanes.script_lane()
                script.request(seconds(env, until) if isinstance(until, (int, float)) else None)
            lanes.at_work.set(known)
            lanes.workers[get_ident()] = known
        known.clock.set_running(True)
        return env, script, outer

    def left(entered: tuple[Any, Lane | None, Worker | None], _result: object) -> None:
        env, script, outer = entered
        known = environment_of(env)
        known.has_run = known.has_lanes
        known.clock.set_running(False)
        if lanes.at_work.get() is known:
            lanes.at_work.set(outer)
            lanes.workers.pop(get_ident(), None)
        if script is not None:
            script.thread = get_ident()
            script.grant(seconds(env, env._now))

    def created(env: Any, _result: object) -> None:
        # A real-time environment has its factor only at the end of its own constructor.
        if not isinstance(env, realtime):
            environment_of(env)

    def own(env: Any, *_args: object, **_kwargs: object) -> Any:
        return env

    probe.wrap(simpy.core.Environment, "__init__", own, created)
    probe.wrap(simpy.core.Environment, "run", entering, left, left)
    simpy.events.Process._resume = disguised(resume, original, simpy.events.Process, "_resume")
    simpy_realtime.install(probe, simpy.rt, lambda env: environment_of(env).clock)
    simpy_resources.install(probe, simpy)
    simpy_slips.install(probe, simpy)
