"""A Python federate between two compiled ones: HELICS's own player and recorder.

Its arguments are a port, and any more flags for those two.
"""

import os
import subprocess
import sys
import time

# A program may replace its clock, as a test does. Its lane must still line up with those of the others.
true_clock = time.perf_counter_ns
time.perf_counter_ns = lambda: true_clock() - 600 * 10**9

import helics as h  # noqa: E402

BIN = os.path.join(os.path.dirname(h.__file__), "install", "bin")
PORT = int(sys.argv[1])


def start(program, *arguments):
    return subprocess.Popen([os.path.join(BIN, program), *arguments])


def app(program, name, number, *arguments):
    address = ["--broker=127.0.0.1", f"--brokerport={PORT}", f"--localport={PORT + 2 * number}"]
    return start(program, f"--name={name}", "--period=1s", "--stop=10s", *address, *sys.argv[2:], *arguments)


with open("values.txt", "w") as values:
    values.writelines(f"{second} load d {second * 2}\n" for second in range(1, 11))
others = [
    start("helics_broker", "--federates=3", "--local_interface=127.0.0.1", f"--port={PORT}"),
    app("helics_player", "player", 1, "values.txt"),
    app("helics_recorder", "recorder", 2, "--tag=doubled", "--output=recorded.txt"),
]
info = h.helicsCreateFederateInfo()
info.core_init = f"--broker_address=127.0.0.1 --brokerport={PORT} --localport={PORT + 6}"
info.property["TIME_PERIOD"] = 1.0
fed = h.helicsCreateValueFederate("doubler", info)
load, doubled = fed.register_subscription("load"), fed.register_global_publication("doubled", "double")
fed.enter_executing_mode()
for second in range(1, 11):
    while fed.request_time(second) < second:
        pass
    time.sleep(0.08)
    doubled.publish(2.0 * max(load.double, 0))
fed.disconnect()
print([other.wait() for other in others])
