"""A vehicle and a camera at 60 Hz. The camera takes whole milliseconds only."""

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


with tempfile.TemporaryDirectory() as folder:
    vehicle, camera = load(folder, "Vehicle", 0.005), load(folder, "Camera", 0.005)
    frame = 1 / 60
    exposure = round(frame, 3)
    for tick in range(60):
        vehicle.doStep(tick * frame, frame)
        camera.setReal([0], vehicle.getReal([1]))
        camera.doStep(tick * exposure, exposure)
    for fmu in (vehicle, camera):
        fmu.terminate()
# pythonfmu 0.7's library writes to memory that it has freed as a process exits, and now and then aborts it.
os._exit(0)
