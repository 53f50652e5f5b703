"""Small programs that end normally with a wrong result: `mistakes.py CASE`. Add `mended` for the healthy twin."""

from __future__ import annotations

import math
import os
import random
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

IS_MENDED = sys.argv[2:] == ["mended"]


def federation(*members: Callable[[Any, Callable[..., Any]], None], core_name: str = "{}-core") -> None:
    """Runs each in a thread, and gives it HELICS and a way to join."""
    import helics

    broker = helics.helicsCreateBroker("inproc", "hub", f"-f {len(members)}")

    def run(member: Callable[[Any, Callable[..., Any]], None]) -> None:
        joined = []

        def join(period: float, is_uninterruptible: bool = False) -> Any:
            info = helics.helicsCreateFederateInfo()
            helics.helicsFederateInfoSetCoreTypeFromString(info, "inproc")
            helics.helicsFederateInfoSetCoreName(info, core_name.format(member.__name__))
            helics.helicsFederateInfoSetCoreInitString(info, "-f 1 --broker=hub")
            helics.helicsFederateInfoSetTimeProperty(info, helics.HELICS_PROPERTY_TIME_PERIOD, period)
            helics.helicsFederateInfoSetFlagOption(info, helics.HELICS_FLAG_UNINTERRUPTIBLE, is_uninterruptible)
            joined.append(helics.helicsCreateCombinationFederate(member.__name__, info))
            return joined[0]

        member(helics, join)
        helics.helicsFederateDisconnect(joined[0])

    threads = [threading.Thread(target=run, args=[member]) for member in members]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    helics.helicsBrokerWaitForDisconnect(broker, 5_000)


def heating(key: str = "sun/watts", step: int = 2, is_uninterruptible: bool = False) -> None:
    def sun(helics: Any, join: Callable[..., Any]) -> None:
        federate = join(2)
        watts = helics.helicsFederateRegisterGlobalTypePublication(federate, "sun/watts", "double", "")
        helics.helicsFederateEnterExecutingMode(federate)
        for time in range(2, 82, 2):
            helics.helicsFederateRequestTime(federate, time)
            helics.helicsPublicationPublishDouble(watts, 400 + time / 4)

    def roof(helics: Any, join: Callable[..., Any]) -> None:
        federate = join(2, is_uninterruptible)
        watts = helics.helicsFederateRegisterSubscription(federate, key, "")
        helics.helicsFederateEnterExecutingMode(federate)
        time = 0.0
        while time < 80:
            time = helics.helicsFederateRequestTime(federate, time + step)
            helics.helicsInputGetDouble(watts)

    federation(sun, roof)


def mistyped_key() -> None:
    heating(key="sun/watts" if IS_MENDED else "sun/wats")


def woken_early() -> None:
    heating(step=16, is_uninterruptible=IS_MENDED)


def alarms(address: str = "siren/in", is_uninterruptible: bool = False) -> None:
    def smoke(helics: Any, join: Callable[..., Any]) -> None:
        federate = join(1)
        port = helics.helicsFederateRegisterGlobalEndpoint(federate, "smoke/out", "")
        helics.helicsFederateEnterExecutingMode(federate)
        for time in (3, 7, 12, 20):
            helics.helicsFederateRequestTime(federate, time)
            helics.helicsEndpointSendBytesTo(port, b"fire", address)
        helics.helicsFederateRequestTime(federate, 25)

    def siren(helics: Any, join: Callable[..., Any]) -> None:
        federate = join(1, is_uninterruptible)
        port = helics.helicsFederateRegisterGlobalEndpoint(federate, "siren/in", "")
        helics.helicsFederateEnterExecutingMode(federate)
        time = 0.0
        while time < 25:
            time = helics.helicsFederateRequestTime(federate, helics.HELICS_TIME_MAXTIME)
            while helics.helicsEndpointHasMessage(port):
                helics.helicsEndpointGetMessage(port)

    federation(smoke, siren)


def mistyped_address() -> None:
    alarms(address="siren/in" if IS_MENDED else "sirne/in")


def never_woken() -> None:
    alarms(is_uninterruptible=not IS_MENDED)


def chain(gain: Callable[[int], float]) -> None:
    """In mosaik: a source, a filter that multiplies it by `gain`, and a sum."""
    import mosaik
    import mosaik_api_v3

    class Block(mosaik_api_v3.Simulator):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__(
                {"type": "time-based", "models": {"M": {"public": True, "params": [], "attrs": ["u", "y"]}}}
            )
            self.y = 0.0

        def init(self, sid: str, time_resolution: float = 1.0) -> Any:
            self.sid = sid
            return self.meta

        def create(self, num: int, model: str) -> list[dict[str, str]]:
            return [{"eid": "m", "type": model}]

        def step(self, time: int, inputs: Any, max_advance: int) -> int:
            given = sum(inputs.get("m", {}).get("u", {}).values())
            self.y = {"source": time + 0.5, "filter": given * gain(time), "sum": self.y + given}[self.sid]
            return time + 1

        def get_data(self, outputs: Any) -> Any:
            return {"m": {"y": self.y}}

    globals()["Block"] = Block
    config, address = {"Block": {"python": "__main__:Block"}}, {"addr": ("127.0.0.1", 0)}
    with mosaik.World(config, address, skip_greetings=True, configure_logging=False) as world:
        source, middle, total = (world.start("Block", sim_id=name).M() for name in ("source", "filter", "sum"))
        world.connect(source, middle, ("y", "u"))
        world.connect(middle, total, ("y", "u"))
        world.run(until=12, print_progress=False)


def not_a_number() -> None:
    chain(lambda time: math.nan if time >= 7 and not IS_MENDED else 2.0)


def unseeded() -> None:
    noise = random.Random(3 if IS_MENDED else None)
    chain(lambda time: 2.0 + (1e-7 * noise.random() if time >= 4 else 0.0))


FMU = """
from pythonfmu import Fmi2Causality, Fmi2Slave, Real

class {name}(Fmi2Slave):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.u = self.y = 0.0
        self.ticks = 0
        self.register_variable(Real("u", causality=Fmi2Causality.input))
        self.register_variable(Real("y", causality=Fmi2Causality.output))

    def do_step(self, start, size):
        {step}
        return True
"""


def fmu(folder: str, name: str, step: str) -> Any:
    import fmpy
    from fmpy.fmi2 import FMU2Slave
    from pythonfmu.builder import FmuBuilder

    script = Path(folder, f"{name}_source.py")
    script.write_text(FMU.format(name=name.title(), step=step))
    path = str(FmuBuilder.build_FMU(script, dest=folder))
    description = fmpy.read_model_description(path, validate=False)
    slave = FMU2Slave(
        guid=description.guid,
        unzipDirectory=fmpy.extract(path, os.path.join(folder, name)),
        modelIdentifier=description.coSimulation.modelIdentifier,
        instanceName=name,
    )
    slave.instantiate()
    slave.setupExperiment(startTime=0.0)
    slave.enterInitializationMode()
    slave.exitInitializationMode()
    return slave


def input_set_late() -> None:
    with tempfile.TemporaryDirectory() as folder:
        pedal, motor = fmu(folder, "pedal", "self.y = 3 * (start + size)"), fmu(folder, "motor", "self.y = -self.u")
        for number in range(40):
            position = pedal.getReal([1])
            if IS_MENDED:
                motor.setReal([0], position)
            pedal.doStep(number / 4, 0.25)
            motor.doStep(number / 4, 0.25)
            if not IS_MENDED:
                motor.setReal([0], position)


def summed_time() -> None:
    with tempfile.TemporaryDirectory() as folder:
        solver = "self.ticks = int((start + size) * (1 + 3e-15) / 0.1); self.y = self.ticks * 0.1"
        engine, time = fmu(folder, "engine", solver), 0.0
        for number in range(1, 1_500):
            engine.doStep(time, 0.1)
            engine.getReal([1])
            time = number * 0.1 if IS_MENDED else time + 0.1


def in_simpy(make: str, *processes: Callable[[Any, Any], Iterator[Any]]) -> None:
    import simpy

    env = simpy.Environment()
    shared = getattr(simpy, make)(env)
    for process in processes:
        env.process(process(env, shared))
    env.run(until=100)


def never_released() -> None:
    def patient(env: Any, bed: Any) -> Iterator[Any]:
        turn = bed.request()
        yield turn
        yield env.timeout(30)
        if IS_MENDED:
            bed.release(turn)

    # The healthy twin has a queue at its end too.
    in_simpy("Resource", *[patient] * 6)


def request_left_in_queue() -> None:
    def caller(env: Any, line: Any) -> Iterator[Any]:
        turn = line.request()
        if turn in (yield turn | env.timeout(2)):
            yield env.timeout(9)
            line.release(turn)
        elif IS_MENDED:
            turn.cancel()

    def town(env: Any, line: Any) -> Iterator[Any]:
        while True:
            env.process(caller(env, line))
            yield env.timeout(5)

    in_simpy("Resource", town)


def get_left_in_queue() -> None:
    def post(env: Any, box: Any) -> Iterator[Any]:
        while True:
            yield env.timeout(17)
            yield box.put("letter")

    def reader(env: Any, box: Any) -> Iterator[Any]:
        letter = box.get()
        while True:
            has_come = letter in (yield letter | env.timeout(3))
            yield env.timeout(2)
            # The healthy twin keeps its get, which is often met while it is not looking.
            if has_come or not IS_MENDED:
                letter = box.get()

    in_simpy("Store", post, reader)


def started_in_any_order() -> None:
    """The order is in `ORDER`, where a real program would have it from a set."""

    def use(env: Any, oven: Any) -> Iterator[Any]:
        with oven.request() as turn:
            yield turn
            yield env.timeout(4)

    def bread(env: Any, oven: Any) -> Iterator[Any]:
        yield from use(env, oven)

    def cake(env: Any, oven: Any) -> Iterator[Any]:
        yield from use(env, oven)

    in_simpy("Resource", *([bread, cake] if os.environ["ORDER"] == "forward" else [cake, bread]))


def run_case(case: Callable[[], None]) -> None:
    case()
    if "pythonfmu" in sys.modules:
        # pythonfmu 0.7's library writes to memory that it has freed as a process exits, and now and then aborts it.
        sys.stdout.flush()
        os._exit(0)


if __name__ == "__main__":
    run_case(globals()[sys.argv[1]])
