"""A random, healthy federation on a real library, in which one participant is made slow.

    python3 planted.py LIBRARY SEED [--halved] [--scale FACTOR] [--port PORT]

The slow one's name is written to `slow.txt`. With --halved it works twice as fast, and all else is the same.
--scale multiplies everyone's work.
"""

import argparse
import os
import pathlib
import random
import subprocess
import sys
import threading
import time
from dataclasses import dataclass

END = 12
# The slow one's work in all, in seconds, and the most that the others have together.
SLOW_WORK, OTHERS_WORK = 1.2, 0.5
NAMES = ["grid", "house", "market", "meter", "pump", "tank", "weather"]


@dataclass
class Part:
    name: str
    period: int
    # In seconds, at each step.
    work: float
    sources: list
    is_remote: bool
    # From 0 to 1, for a choice of the library's own.
    style: float


def plan(chance, count):
    names = chance.sample(NAMES, count)
    slow, parts = chance.choice(names), []
    for index, name in enumerate(names):
        period = chance.choice([1, 1, 2, 3])
        total = SLOW_WORK if name == slow else chance.random() * OTHERS_WORK / (count - 1)
        sources = [source for source in names[:index] if chance.random() < 0.6]
        parts.append(Part(name, period, total * period / END, sources, chance.random() < 0.3, chance.random()))
    return parts, slow


def start_part(part):
    return subprocess.Popen([sys.executable, *sys.argv, "--part", part.name])


def helics(parts, chance, options):
    import helics as h

    has_processes, uses_messages = chance.random() < 0.3, chance.random() < 0.25
    timing = chance.choice(["", "", "--globaltime"])
    if chance.random() < 0.4:
        parts[0].sources.append(parts[-1].name)

    def federate(part):
        info = h.helicsCreateFederateInfo()
        info.core_type = "zmq_ss" if has_processes else "inproc"
        info.core_init = f"--broker_address=127.0.0.1 --brokerport={options.port}" if has_processes else "--broker=hub"
        info.property["TIME_PERIOD"] = part.period
        info.flag["UNINTERRUPTIBLE"] = True
        fed = h.helicsCreateCombinationFederate(part.name, info)
        readers = [other.name for other in parts if part.name in other.sources]
        if uses_messages:
            port = fed.register_global_endpoint(part.name)
        else:
            output = h.helicsFederateRegisterGlobalTypePublication(fed, part.name, "double")
            inputs = [h.helicsFederateRegisterSubscription(fed, source) for source in part.sources]
            for known in inputs:
                h.helicsInputSetDefaultDouble(known, 0.0)
        fed.enter_executing_mode()
        for now in range(0, END, part.period):
            if uses_messages:
                while port.has_message():
                    port.get_message()
                for reader in readers if now < END / 2 else []:
                    port.send_data(b"%d" % now, reader)
            else:
                output.publish(now + sum(known.double for known in inputs))
            if part.style < 0.2:
                fed.request_time_async(now + part.period)
                time.sleep(part.work)
                fed.request_time_complete()
            else:
                time.sleep(part.work)
                fed.request_time(now + part.period)
        fed.disconnect()

    if options.part:
        return federate(next(part for part in parts if part.name == options.part))
    kind, place = ("zmq_ss", f"--local_interface=127.0.0.1 --port={options.port}") if has_processes else ("inproc", "")
    broker = h.helicsCreateBroker(kind, "hub", f"-f {len(parts)} {timing} {place}")
    children = [start_part(part) for part in parts if has_processes and part.is_remote]
    threads = [threading.Thread(target=federate, args=[it]) for it in parts if not (has_processes and it.is_remote)]
    for thread in threads:
        thread.start()
    for wait in [thread.join for thread in threads] + [child.wait for child in children]:
        wait()
    h.helicsBrokerWaitForDisconnect(broker, 5000)


def mosaik(parts, chance, _options):
    import mosaik

    stages = pathlib.Path(__file__).with_name("mosaik_remote.py")
    config = {"here": {"python": "mosaik_remote:Stage"}, "there": {"cmd": f"%(python)s {stages} %(addr)s"}}
    with mosaik.World(config, {"addr": ("127.0.0.1", 0), "start_timeout": 60}, skip_greetings=True) as world:
        nodes = {}
        for part in parts:
            where = "there" if part.is_remote else "here"
            nodes[part.name] = world.start(where, sim_id=part.name, cost=part.work, period=part.period).Node()
            for source in part.sources:
                world.connect(nodes[source], nodes[part.name], ("outflow", "inflow"))
        world.run(until=END, print_progress=False, lazy_stepping=chance.random() < 0.7)


def simpy(parts, chance, _options):
    import simpy

    env = simpy.Environment()
    desk = simpy.Resource(env, chance.randint(1, 3))

    def process(part, share):
        for _ in range(0, END, part.period):
            with desk.request() as turn:
                yield turn
                time.sleep(part.work * share)
            yield env.timeout(part.period)

    for part in parts:
        instances = 1 + int(part.style * 4)
        for _ in range(instances):
            generator = process(part, 1 / instances)
            generator.__name__ = part.name
            env.process(generator)
    env.run()


def fmpy(parts, chance, _options, after_each_round=lambda: None):
    from concurrent.futures import ThreadPoolExecutor

    from fmpy_drivetrain import load

    fmus = {part.name: load(os.getcwd(), part.name.title(), part.work) for part in parts}

    def step(part, now):
        fmus[part.name].doStep(now, part.period)

    with ThreadPoolExecutor(chance.choice([1, len(parts)])) as pool:
        for now in range(END):
            due = [part for part in parts if now % part.period == 0]
            for part in due:
                fmus[part.name].setReal([0], [sum(fmus[source].getReal([1])[0] for source in part.sources)])
            list(pool.map(step, due, [now] * len(due)))
            after_each_round()
    for fmu in fmus.values():
        fmu.terminate()


def mujoco(parts, _chance, _options):
    """The first part is the script itself. The others are models, which work in a control callback."""
    import mujoco

    script, *bodies = parts
    xml = '<mujoco model="{}"><option timestep="{}"/></mujoco>'
    models = [mujoco.MjModel.from_xml_string(xml.format(part.name, part.period)) for part in bodies]
    states = [mujoco.MjData(model) for model in models]
    for now in range(END):
        for part, model, state in zip(bodies, models, states):
            if now % part.period == 0:
                mujoco.set_mjcb_control(lambda *_, work=part.work: time.sleep(work))
                mujoco.mj_step(model, state)
        time.sleep(script.work / script.period)
    mujoco.set_mjcb_control(None)


def sumo_command():
    import sumo

    tools = os.path.join(sumo.SUMO_HOME, "bin")
    subprocess.run([f"{tools}/netgenerate", "--grid", "-o", "grid.net.xml"], check=True, stdout=subprocess.DEVNULL)
    return [f"{tools}/sumo", "-n", "grid.net.xml", "--no-step-log"]


def traci(parts, _chance, options):
    """Each part is a client of one SUMO."""
    import traci

    if not options.part:
        server = subprocess.Popen([*sumo_command(), f"--remote-port={options.port}", f"--num-clients={len(parts)}"])
        for process in [*map(start_part, parts), server]:
            process.wait()
        return
    order, part = next((order, part) for order, part in enumerate(parts) if part.name == options.part)
    traci.init(options.port, host="127.0.0.1", label=part.name, numRetries=120)
    traci.setOrder(order)
    for now in range(0, END, part.period):
        traci.simulationStep(float(now + part.period))
        traci.vehicle.getIDCount()
        time.sleep(part.work)
    traci.close()


def libsumo(parts, chance, options):
    """The first part is the script itself, which couples SUMO to the others. They are FMUs."""
    import libsumo

    script, *others = parts
    for part in others:
        part.sources = [source for source in part.sources if source != script.name]

    def step_sumo():
        libsumo.simulationStep()
        time.sleep(script.work / script.period)

    libsumo.start(sumo_command())
    fmpy(others, chance, options, step_sumo)
    libsumo.close()


def pyactr(parts, _chance, _options):
    """Each part is a retrieval buffer, which works at each request."""
    import pyactr

    class SlowBuffer(pyactr.declarative.DecMemBuffer):
        def retrieve(self, *args, **kwargs):
            time.sleep(self.work)
            return super().retrieve(*args, **kwargs)

    model = pyactr.ACTRModel()
    pyactr.chunktype("count", "now")
    model.decmem.add(pyactr.chunkstring(string="isa count now fact"))
    model.goal.add(pyactr.chunkstring(string="isa count now 0"))
    for part in parts:
        buffer = model.set_retrieval(part.name)
        buffer.__class__, buffer.work = SlowBuffer, part.work
    for now in range(END):
        due = [part.name for part in parts if now % part.period == 0]
        are_free = "".join(f"?{name}> state free " for name in due)
        requests = "".join(f"+{name}> isa count now fact " for name in due)
        rule = f"=g> isa count now {now} {are_free} ==> =g> isa count now {now + 1} {requests}"
        model.productionstring(name=f"count {now}", string=rule)
    model.simulation(trace=False, gui=False).run(60)


def main():
    everything = (helics, mosaik, simpy, fmpy, mujoco, traci, libsumo, pyactr)
    libraries = {library.__name__: library for library in everything}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", choices=libraries)
    parser.add_argument("seed", type=int)
    parser.add_argument("--halved", action="store_true")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--port", type=int, default=23_900)
    parser.add_argument("--part", help=argparse.SUPPRESS)
    options = parser.parse_args()
    chance = random.Random(f"{options.library} {options.seed}")
    parts, slow = plan(chance, chance.randint(2, 3 if options.library == "traci" else 5))
    for part in parts:
        part.work *= options.scale / 2 if options.halved and part.name == slow else options.scale
    is_script = options.library in ("mujoco", "libsumo") and slow == parts[0].name
    pathlib.Path("slow.txt").write_text("planted" if is_script else slow)
    libraries[options.library](parts, chance, options)


main()
