"""Slips and ways of working that were met in other people's programs: `slips.py CASE`, and `mended` for its twin."""

from __future__ import annotations

import math
import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from mistakes import FMU, IS_MENDED, federation, run_case

SPRING = """<mujoco model="spring"><option timestep="{step}"/><worldbody><body>
<joint name="slide" type="slide" stiffness="{stiffness}"/><geom size="0.1"/>
</body></worldbody><actuator><motor joint="slide"/></actuator></mujoco>"""


def dropped_timeout() -> None:
    import simpy

    def kettle(env: Any) -> Iterator[Any]:
        for _ in range(3):
            yield env.timeout(1)
            if IS_MENDED:
                boiled = env.timeout(5)
                yield boiled
            else:
                env.timeout(5)

    env = simpy.Environment()
    env.process(kettle(env))
    env.run()


def opposite_orders() -> None:
    import simpy

    def work(env: Any, first: Any, second: Any) -> Iterator[Any]:
        with first.request() as one:
            yield one
            yield env.timeout(1)
            with second.request() as other:
                yield other
                yield env.timeout(1)

    env = simpy.Environment()
    tools = [simpy.Resource(env), simpy.Resource(env)]
    env.process(work(env, *tools))
    env.process(work(env, *(tools if IS_MENDED else tools[::-1])))
    env.run()


def dispatch(lengths: list[int], until: int) -> None:
    """It takes a slot for each job, and the job gives it back."""
    import simpy

    def job(env: Any, crane: Any, slot: Any, length: int) -> Iterator[Any]:
        yield env.timeout(length)
        crane.release(slot)

    def dispatcher(env: Any, crane: Any) -> Iterator[Any]:
        for length in lengths:
            slot = crane.request()
            yield slot
            env.process(job(env, crane, slot, length))

    def watchman(env: Any) -> Iterator[Any]:
        for _ in range(until - 1):
            yield env.timeout(1)

    env = simpy.Environment()
    env.process(dispatcher(env, simpy.Resource(env)))
    env.process(watchman(env))
    env.run(until=until)


def cut_off_in_the_first_job() -> None:
    dispatch([5, 5], until=1)


def one_long_job() -> None:
    dispatch([1, 100, 1], until=20)


def overload() -> None:
    """In the twin each of many replications leaves a few in the queue."""
    import simpy

    def car(env: Any, pump: Any) -> Iterator[Any]:
        with pump.request() as turn:
            yield turn
            yield env.timeout(2)

    def road(env: Any, pump: Any) -> Iterator[Any]:
        while True:
            env.process(car(env, pump))
            yield env.timeout(1)

    for _ in range(30 if IS_MENDED else 1):
        env = simpy.Environment()
        env.process(road(env, simpy.Resource(env)))
        env.run(until=8 if IS_MENDED else 100)


def no_end() -> None:
    import simpy

    def bell(env: Any) -> Iterator[Any]:
        while True:
            yield env.timeout(1)
            if env.now == 50:
                # The recorder passes it on, as it does a Ctrl+C.
                os.kill(os.getppid(), signal.SIGINT)
            time.sleep(0.005)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    env = simpy.Environment()
    env.process(bell(env))
    env.run(until=1e9 if IS_MENDED else None)


def spring(step: float, stiffness: float = 1) -> tuple[Any, Any, Any]:
    import mujoco

    model = mujoco.MjModel.from_xml_string(SPRING.format(step=step, stiffness=stiffness))
    return mujoco, model, mujoco.MjData(model)


def unstable() -> None:
    mujoco, model, data = spring(0.001 if IS_MENDED else 0.05, 100_000)
    for _ in range(100):
        mujoco.mj_step(model, data)


def bad_control() -> None:
    mujoco, model, data = spring(0.01)
    for step in range(100):
        data.ctrl[0] = math.nan if step == 40 and not IS_MENDED else 1
        mujoco.mj_step(model, data)


def unpaced() -> None:
    mujoco, model, data = spring(0.04 if IS_MENDED else 10, 0)
    began = time.monotonic()
    for _ in range(20):
        mujoco.mj_step(model, data)
        if IS_MENDED:
            time.sleep(max(began + data.time - time.monotonic(), 0))


def sleeps_a_whole_step() -> None:
    if IS_MENDED:
        return unpaced()
    mujoco, model, data = spring(0.1)
    for _ in range(15):
        mujoco.mj_step(model, data)
        time.sleep(0.11)


def discarded_step() -> None:
    import fmpy
    from pythonfmu.builder import FmuBuilder

    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "kiln_source.py")
        script.write_text(FMU.format(name="Kiln", step="pass" if IS_MENDED else "if start >= 3: return False"))
        fmpy.simulate_fmu(
            str(FmuBuilder.build_FMU(script, dest=folder)), stop_time=8, output_interval=1, validate=False
        )


def merged_input() -> None:
    def panel(name: str) -> Callable[[Any, Callable[..., Any]], None]:
        def member(helics: Any, join: Callable[..., Any]) -> None:
            federate = join(1)
            watts = helics.helicsFederateRegisterGlobalTypePublication(federate, f"{name}/watts", "double", "")
            helics.helicsPublicationAddTarget(watts, "meter/log")
            helics.helicsFederateEnterExecutingMode(federate)
            for second in range(1, 11):
                helics.helicsFederateRequestTime(federate, second)
                helics.helicsPublicationPublishDouble(watts, second + len(name))

        member.__name__ = name
        return member

    def meter(helics: Any, join: Callable[..., Any]) -> None:
        federate = join(1)
        log = helics.helicsFederateRegisterGlobalEndpoint(federate, "meter/log", "")
        total = helics.helicsFederateRegisterGlobalTypeInput(federate, "total", "double", "")
        for name in ("east", "south"):
            helics.helicsInputAddTarget(total, f"{name}/watts")
        method = helics.HELICS_HANDLE_OPTION_MULTI_INPUT_HANDLING_METHOD
        helics.helicsInputSetOption(total, method, helics.HELICS_MULTI_INPUT_SUM_OPERATION)
        helics.helicsFederateEnterExecutingMode(federate)
        for second in range(1, 12):
            helics.helicsFederateRequestTime(federate, second)
            if second > 1:
                helics.helicsInputGetDouble(total)
            while helics.helicsEndpointHasMessage(log):
                helics.helicsEndpointGetMessage(log)

    federation(panel("east"), panel("south"), meter, core_name="{}")


def asks_for_nearly_the_end() -> None:
    def clock(helics: Any, join: Callable[..., Any]) -> None:
        federate = join(60)
        helics.helicsFederateEnterExecutingMode(federate)
        for time_asked in (60, 120, 180, helics.HELICS_TIME_MAXTIME - 1):
            print(helics.helicsFederateRequestTime(federate, time_asked) > 0)

    federation(clock)


def asks_after_the_end() -> None:
    def listener(helics: Any, join: Callable[..., Any]) -> None:
        federate, end = join(1), helics.HELICS_TIME_MAXTIME
        helics.helicsFederateEnterExecutingMode(federate)
        granted = helics.helicsFederateRequestTime(federate, 4)
        while granted < end if IS_MENDED else granted <= end:
            granted = helics.helicsFederateRequestTime(federate, end)

    federation(listener)


def slow_callback() -> None:
    import simpy

    def redraw(_event: object) -> None:
        due = time.perf_counter() + 0.01
        while time.perf_counter() < due:
            pass

    def pump(env: Any) -> Iterator[Any]:
        for _ in range(100):
            stroke = env.timeout(1)
            if not IS_MENDED:
                stroke.callbacks.append(redraw)
            yield stroke

    env = simpy.Environment()
    env.process(pump(env))
    env.run()


def exits_in_a_handler() -> None:
    import simpy

    def valve(env: Any) -> Iterator[Any]:
        yield env.timeout(2)
        raise OverflowError("too much pressure")

    env = simpy.Environment()
    env.process(valve(env))
    try:
        env.run()
    except OverflowError:
        sys.exit(3)


def leaves_early() -> None:
    def river(helics: Any, join: Callable[..., Any]) -> None:
        federate = join(1)
        level = helics.helicsFederateRegisterGlobalTypePublication(federate, "river/level", "double", "")
        helics.helicsFederateEnterExecutingMode(federate)
        for second in range(1, 31):
            helics.helicsFederateRequestTime(federate, second)
            helics.helicsPublicationPublishDouble(level, second / 7)

    def weir(helics: Any, join: Callable[..., Any]) -> None:
        federate = join(1)
        level = helics.helicsFederateRegisterSubscription(federate, "river/level", "")
        helics.helicsInputSetDefaultDouble(level, 0)
        helics.helicsFederateEnterExecutingMode(federate)
        for second in range(1, 31 if IS_MENDED else 5):
            helics.helicsFederateRequestTime(federate, second)
            helics.helicsInputGetDouble(level)

    federation(river, weir)


if __name__ == "__main__":
    run_case(globals()[sys.argv[1]])
