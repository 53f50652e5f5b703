"""SUMO in this process, with a step listener that is the slow one."""

import os
import subprocess
import tempfile
import time

import libsumo
import sumo


class Planner(libsumo.StepListener):
    def step(self, t=0):
        time.sleep(0.03)
        return True


with tempfile.TemporaryDirectory() as folder:
    net = os.path.join(folder, "grid.net.xml")
    generate = [os.path.join(sumo.SUMO_HOME, "bin", "netgenerate"), "--grid", "--grid.number", "2", "-o", net]
    subprocess.run(generate, check=True, stdout=subprocess.DEVNULL)
    libsumo.start(["sumo", "-n", net, "--begin", "10", "--no-step-log"])
    libsumo.addStepListener(Planner())
    for _ in range(14):
        libsumo.simulation.step()
    libsumo.simulationStep(30)
    print("ended at", libsumo.simulation.getTime())
    libsumo.close()
