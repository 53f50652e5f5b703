"""SUMO on the port that is given. `two` runs two clients, of which the second is slow; `killed` kills SUMO;
`past` gives it a target that it has passed.
"""

import os
import subprocess
import sys
import time

import sumo
import traci

BIN = os.path.join(sumo.SUMO_HOME, "bin")
how, port = sys.argv[1], int(sys.argv[2])


def start_sumo(clients):
    subprocess.run([f"{BIN}/netgenerate", "--grid", "-o", "grid.net.xml"], check=True, stdout=subprocess.DEVNULL)
    flags = ["--no-step-log", f"--remote-port={port}", f"--num-clients={clients}"]
    return subprocess.Popen([f"{BIN}/sumo", "-n", "grid.net.xml", *flags])


if how == "two":
    start_sumo(2)
    for client in [subprocess.Popen([sys.executable, __file__, name, str(port)]) for name in ("signals", "routing")]:
        client.wait()
elif how == "past":
    start_sumo(1)
    traci.init(port, host="127.0.0.1", label="0")
    for target in [10.0, 4.0, *[0.0] * 8]:
        traci.simulationStep(target)
    print("SUMO is at", traci.simulation.getTime())
    traci.close()
elif how == "killed":
    server = start_sumo(1)
    connection = traci.connect(port, numRetries=60)
    connection.simulationStep(5.0)
    server.kill()
    server.wait()
    connection.vehicle.getIDList()
else:
    traci.init(port, numRetries=60, label=how)
    traci.setOrder(1 if how == "signals" else 2)
    for _ in range(15):
        traci.simulationStep()
        time.sleep(0.06 if how == "routing" else 0)
    traci.close()
