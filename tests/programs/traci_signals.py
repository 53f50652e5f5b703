"""A signal controller that plans for a while after every step of SUMO."""

import contextlib
import io
import os
import subprocess
import tempfile
import time

import sumo
import traci

BIN = os.path.join(sumo.SUMO_HOME, "bin")


def plan_signals(vehicles):
    time.sleep(0.025)
    return 2 * (len(vehicles) % 2)


with tempfile.TemporaryDirectory() as folder:
    net = os.path.join(folder, "grid.net.xml")
    subprocess.run(
        [os.path.join(BIN, "netgenerate"), "--grid", "--grid.number", "3", "--tls.set", "B1", "-o", net],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    # It prints a line for each try at connecting, and how many there are depends on the machine.
    with contextlib.redirect_stdout(io.StringIO()):
        traci.start([os.path.join(BIN, "sumo"), "-n", net, "--step-length", "0.5", "--no-step-log"])
    traci.route.add("across", ["A1B1", "B1C1"])
    for tick in range(18):
        if tick % 6 == 0:
            traci.vehicle.add(f"car{tick}", "across")
        traci.simulationStep()
        traci.trafficlight.setPhase("B1", plan_signals(traci.vehicle.getIDList()))
    print("ended at", traci.simulation.getTime())
    traci.close()
