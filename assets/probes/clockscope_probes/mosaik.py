"""mosaik: a lane for each simulator, as the scheduler sees it. A step lasts until its outputs have been fetched."""

from __future__ import annotations

from typing import Any

from .core.lanes import Lane
from .core.probe import Probe
from .core.process import raised_in
from .core.runs import Runs


def install(probe: Probe, scheduler: Any) -> None:
    runs = Runs(probe)

    def join_all(world: Any) -> None:
        run = runs.begin()
        sims = (world._get_sim_runners() if hasattr(world, "_get_sim_runners") else world.sims).values()
        for sim in sims:
            run.add_lane(sim, sim.sid, 0, may_share=False)
        for sim in sims:
            for source in sim.input_delays:
                if source is not sim:
                    probe.lanes[id(sim)].line("depends", on=probe.lanes[id(source)].name)
        if world.rt_factor:
            run.pace(world.time_resolution / world.rt_factor, 0)
        for sim in sims:
            ask_for_next(world, sim)

    def ask_for_next(world: Any, sim: Any) -> None:
        probe.lanes[id(sim)].request(sim.next_steps[0].time * world.time_resolution if sim.next_steps else None)

    def starting(world: Any, sim: Any, *_args: object, **_kwargs: object) -> object:
        if id(sim) not in probe.lanes:
            join_all(world)
        return sim

    def stepping(world: Any, sim: Any, *_args: object, **_kwargs: object) -> Lane:
        lane = probe.lanes[id(sim)]
        if _is_local(sim):
            lane.take_thread()
        lane.grant(sim.current_step.time * world.time_resolution)
        return lane

    def fetched(step: tuple[Any, Any], _result: object) -> None:
        world, sim = step
        if _is_local(sim):
            probe.lanes[id(sim)].release_thread()
        ask_for_next(world, sim)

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
