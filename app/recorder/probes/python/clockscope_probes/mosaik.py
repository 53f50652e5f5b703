"""mosaik: a lane for each simulator, as the scheduler sees it. A step lasts until its outputs have been fetched.

A simulator in another process, if that has a probe in it, says itself when its work begins and ends: the scheduler may
be busy with a local one when the answer comes. See `mosaik_api.py`, and for any other, `mosaik_answers.py`.
"""

from __future__ import annotations

import os
from typing import Any

from .core import blocks, shared
from .core.lanes import ELSEWHERE, Clock, Lane
from .core.probe import Probe
from .core.process import raised_in
from .core.values import Port
from .mosaik_answers import Answers
from .mosaik_api import connection_name


class SimulatorLane(Lane):
    def __init__(self, sim: Any, clock: Clock) -> None:
        self.is_local = hasattr(_proxy_of(sim), "sim")
        super().__init__(sim.sid, 0 if self.is_local else ELSEWHERE, clock, 0)
        self.channel = getattr(_proxy_of(sim), "_channel", None)
        self.is_served = False
        # The local simulator that last had the scheduler's thread while this one worked elsewhere.
        self.kept_by: Lane | None = None
        # By entity and attribute, and an input also by its source's full id.
        self.outputs: dict[tuple[str, str], Port] = {}
        self.inputs: dict[tuple[str, str, str], Port] = {}
        self.sources: dict[tuple[str, str, str], str] = {}
        # What a served one was given, which can be told only once its own process has begun the step.
        self.untold: Any = None

    def tell(self, kind: str, /, **fields: object) -> None:
        # Only its own process knows where it is.
        if kind != "frames" or not self.is_served:
            super().tell(kind, **fields)

    def subject(self) -> object:
        return getattr(_proxy_of(self.owner()), "sim", None) if self.owner is not None else None

    def tell_inputs(self, inputs: Any) -> None:
        for entity, attributes in inputs.items():
            for attribute, values in attributes.items():
                for source, value in values.items():
                    key = entity, attribute, source
                    if key not in self.inputs:
                        # What came by `set_data` is no output of its source.
                        name = self.sources.get(key) or f"{self.name}.{entity}.{attribute}"
                        self.inputs[key] = Port(self, name, is_output=False)
                    self.inputs[key].tell(value)

    def tell_outputs(self, asked: Any, data: Any) -> None:
        for entity, attributes in asked.items():
            given = dict.get(data, entity) if isinstance(data, dict) else None
            if not isinstance(given, dict):
                continue
            # An attribute is asked for once for each of its connections.
            for attribute in dict.fromkeys(attributes):
                if dict.__contains__(given, attribute):
                    key = entity, attribute
                    if key not in self.outputs:
                        self.outputs[key] = Port(self, f"{self.name}.{entity}.{attribute}", is_output=True)
                    self.outputs[key].tell(dict.get(given, attribute))


def _proxy_of(sim: Any) -> Any:
    proxy: Any = getattr(sim, "_proxy", None)
    # An older simulator's proxy is inside adapters.
    while hasattr(proxy, "_out"):
        proxy = proxy._out
    return proxy


def _waited_for(sim: Any, is_lazy: bool) -> list[Any]:
    """As in the scheduler's `wait_for_dependencies`. Lazy stepping keeps it from running ahead of its readers."""
    others = [*sim.input_delays, *sim.successors_to_wait_for, *(sim.successors if is_lazy else ())]
    return [other for other in dict.fromkeys(others) if other is not sim]


def _connections(sim: Any) -> list[tuple[Any, tuple[str, str], Any, tuple[str, str]]]:
    """Those that it pulls and those that it pushes: the source and its port, and the reader and its."""
    found = []
    # Older versions describe each with a tuple.
    for (source, _delay), pulls in sim.pulled_inputs.items():
        for pull in pulls:
            output, port = pull[:2] if type(pull) is tuple else (pull.src_port, pull.dest_port)
            found.append((source, output, sim, port))
    for output, pushes in sim.output_to_push.items():
        for push in pushes:
            reader, port = (push[0], push[2]) if type(push) is tuple else (push.dest_sim, push.dest_port)
            found.append((sim, output, reader, port))
    return found


def install(probe: Probe, scheduler: Any) -> None:
    lanes: dict[int, Any] = probe.lanes
    # Those whose step is being made in their own process.
    away: set[SimulatorLane] = set()
    answers = Answers()

    def join_all(world: Any, is_lazy: bool) -> None:
        clock = probe.next_clock(lambda _: True, world.time_resolution)
        sims = (world._get_sim_runners() if hasattr(world, "_get_sim_runners") else world.sims).values()
        for sim in sims:
            probe.give(sim, SimulatorLane(sim, clock))
        for sim in sims:
            lane = lanes[id(sim)]
            others = _waited_for(sim, is_lazy)
            for other in others:
                lane.tell("depends", on=lanes[id(other)].number)
            if not others:
                # Otherwise the analysis would infer whom it waits for.
                lane.tell("depends", on=None)
            for source, (entity, attribute), reader, port in _connections(sim):
                full_id = f"{source.sid}.{entity}"
                lanes[id(reader)].sources[(*port, full_id)] = f"{full_id}.{attribute}"
            if lane.channel is not None and shared.stated("mosaik-probe", connection_name(lane.channel)):
                lane.is_served = True
                shared.state("mosaik-lane", connection_name(lane.channel), f"{os.getpid()} {lane.number}")
        if world.rt_factor:
            clock.pace(world.time_resolution / world.rt_factor, 0)
        for sim in sims:
            ask_for_next(world, sim)

    def ask_for_next(world: Any, sim: Any) -> None:
        # In real time, one with nothing left to do waits for the end, in case an event comes from outside.
        idle = world.until if world.rt_factor else None
        lanes[id(sim)].request(sim.next_steps[0].time if sim.next_steps else idle)

    def starting(
        world: Any, sim: Any, until: object, rt_factor: object, rt_strict: object, lazy_stepping: bool, *_args: object
    ) -> object:
        if id(sim) not in lanes:
            join_all(world, lazy_stepping)
        return sim

    def stepping(world: Any, sim: Any, inputs: Any, *_args: object, **_kwargs: object) -> SimulatorLane:
        lane: SimulatorLane = lanes[id(sim)]
        if lane.is_local:
            lane.take_thread()
            answers.watch({other: other.channel for other in away if other.channel is not None and not other.is_served})
        else:
            lane.kept_by = None
            away.add(lane)
        if lane.is_served:
            lane.untold = inputs
        else:
            lane.grant(sim.current_step.time)
            lane.tell_inputs(inputs)
        return lane

    def stepped(lane: SimulatorLane, _result: object) -> None:
        if not lane.is_local:
            heard(lane)
        if lane.is_served:
            inputs, lane.untold = lane.untold, None
            lane.tell_inputs(inputs)

    def heard(lane: SimulatorLane) -> None:
        answers.stop()
        blocks.unblock(lane, lane.kept_by)
        lane.kept_by = None

    def fetched(step: tuple[Any, Any], _result: object) -> None:
        world, sim = step
        lane = lanes[id(sim)]
        if not lane.is_local:
            away.discard(lane)
            heard(lane)
        if sim.output_request:
            lane.tell_outputs(sim.output_request, sim.data)
        ask_for_next(world, sim)
        if lane.is_local:
            answers.stop()
            lane.release_thread()
            for other in away:
                other.kept_by = lane

    def fetch_failed(step: tuple[Any, Any], error: BaseException) -> None:
        _failed(lanes[id(step[1])], error)

    def gave_up(sim: Any, error: BaseException) -> None:
        """The scheduler's own complaint about it, such as a loop that does not end."""
        if id(sim) in lanes:
            away.discard(lanes[id(sim)])
            _failed(lanes[id(sim)], error)

    probe.wrap(scheduler, "sim_process", starting, lambda sim, _: probe.drop_lane(sim), gave_up)
    probe.wrap(scheduler, "step", stepping, stepped, _failed)
    probe.wrap(scheduler, "get_outputs", lambda world, sim: (world, sim), fetched, fetch_failed)


def _failed(lane: Lane, error: BaseException) -> None:
    # The others are cancelled when one fails.
    if isinstance(error, Exception):
        raised_in(lane, error)
