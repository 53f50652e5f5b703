"""mosaik: a lane for each simulator, as the scheduler sees it. A step lasts until its outputs have been fetched."""

from __future__ import annotations

from typing import Any

from .core.lanes import Lane
from .core.probe import Probe
from .core.process import raised_in


def install(probe: Probe, scheduler: Any) -> None:
    def join_all(world: Any) -> None:
        clock = probe.next_clock(lambda _: True, world.time_resolution)
        sims = (world._get_sim_runners() if hasattr(world, "_get_sim_runners") else world.sims).values()
        for sim in sims:
            probe.add_lane(sim, sim.sid, 0, clock, 0)
        for sim in sims:
            for source in sim.input_delays:
                if source is not sim:
                    probe.lanes[id(sim)].tell("depends", on=probe.lanes[id(source)].number)
        if world.rt_factor:
            clock.pace(world.time_resolution / world.rt_factor, 0)
        for sim in sims:
            ask_for_next(world, sim)

    def ask_for_next(world: Any, sim: Any) -> None:
        # In real time, one with nothing left to do waits for the end, in case an event comes from outside.
        idle = world.until if world.rt_factor else None
        probe.lanes[id(sim)].request(sim.next_steps[0].time if sim.next_steps else idle)

    def starting(world: Any, sim: Any, *_args: object, **_kwargs: object) -> object:
        if id(sim) not in probe.lanes:
            join_all(world)
        return sim

    def stepping(world: Any, sim: Any, *_args: object, **_kwargs: object) -> Lane:
        lane = probe.lanes[id(sim)]
        if _is_local(sim):
            lane.take_thread()
        lane.grant(sim.current_step.time)
        return lane

    def fetched(step: tuple[Any, Any], _result: object) -> None:
        world, sim = step
        ask_for_next(world, sim)
        if _is_local(sim):
            probe.lanes[id(sim)].release_thread()

    def fetch_failed(step: tuple[Any, Any], error: BaseException) -> None:
        _failed(probe.lanes[id(step[1])], error)

    def gave_up(sim: Any, error: BaseException) -> None:
        """The scheduler's own complaint about it, such as a loop that does not end."""
        if id(sim) in probe.lanes:
            _failed(probe.lanes[id(sim)], error)

    probe.wrap(scheduler, "sim_process", starting, lambda sim, _: probe.drop_lane(sim), gave_up)
    probe.wrap(scheduler, "step", stepping, None, _failed)
    probe.wrap(scheduler, "get_outputs", lambda world, sim: (world, sim), fetched, fetch_failed)


def _failed(lane: Lane, error: BaseException) -> None:
    # The others are cancelled when one fails.
    if isinstance(error, Exception):
        raised_in(lane, error)


def _is_local(sim: Any) -> bool:
    proxy = sim._proxy
    # An older simulator's proxy is inside adapters.
    while hasattr(proxy, "_out"):
        proxy = proxy._out
    return hasattr(proxy, "sim")
