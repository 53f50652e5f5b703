"""A master that steps an engine and a gearbox in lockstep."""

import os
import pathlib
import tempfile

import fmpy
import fmpy.fmi2
import pythonfmu

SOURCE = """
import time
from pythonfmu import Fmi2Causality, Fmi2Slave, Real

class {name}(Fmi2Slave):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.u = self.y = 0.0
        self.register_variable(Real("u", causality=Fmi2Causality.input))
        self.register_variable(Real("y", causality=Fmi2Causality.output))

    def do_step(self, now, size):
        time.sleep({cost})
        self.y += (1 + self.u - self.y) * size
        return True
"""


def load(folder, name, cost):
    script = pathlib.Path(folder, f"{name.lower()}_model.py")
    script.write_text(SOURCE.format(name=name, cost=cost))
    path = pythonfmu.FmuBuilder.build_FMU(script, dest=folder)
    model = fmpy.read_model_description(path)
    fmu = fmpy.fmi2.FMU2Slave(
        guid=model.guid,
        modelIdentifier=model.coSimulation.modelIdentifier,
        unzipDirectory=fmpy.extract(path, pathlib.Path(folder, name)),
        instanceName=name.lower(),
    )
    fmu.instantiate()
    fmu.setupExperiment(startTime=0.0)
    fmu.enterInitializationMode()
    fmu.exitInitializationMode()
    return fmu


def main():
    with tempfile.TemporaryDirectory() as folder:
        engine, gearbox = load(folder, "Engine", 0.005), load(folder, "Gearbox", 0.030)
        for tick in range(20):
            engine.doStep(tick * 0.1, 0.1)
            gearbox.setReal([0], engine.getReal([1]))
            gearbox.doStep(tick * 0.1, 0.1)
        print("output speed", gearbox.getReal([1])[0], flush=True)
        for fmu in (engine, gearbox):
            fmu.terminate()


if __name__ == "__main__":
    main()
    # pythonfmu 0.7's library writes to memory that it has freed as a process exits, and now and then aborts it.
    os._exit(0)
