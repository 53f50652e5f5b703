"""Three federates in processes of their own. Each adds what the one before it had, for as many seconds as are given."""

import socket
import subprocess
import sys

import helics as h

NAMES = "abc"
LOCAL = "--local_interface=127.0.0.1 --loglevel=error"


def federate(seconds, name, port):
    info = h.helicsCreateFederateInfo()
    h.helicsFederateInfoSetCoreTypeFromString(info, "tcpss")
    h.helicsFederateInfoSetCoreInitString(info, f"--broker_address=127.0.0.1 --broker_port={port} {LOCAL}")
    h.helicsFederateInfoSetFlagOption(info, h.HELICS_FLAG_UNINTERRUPTIBLE, True)
    fed = h.helicsCreateValueFederate(name, info)
    own = h.helicsFederateRegisterGlobalPublication(fed, name, h.HELICS_DATA_TYPE_DOUBLE, "")
    before = h.helicsFederateRegisterSubscription(fed, NAMES[NAMES.index(name) - 1], "")
    h.helicsInputSetDefaultDouble(before, 0.0)
    h.helicsFederateEnterExecutingMode(fed)
    total = 0.0
    for second in range(1, seconds + 1):
        h.helicsFederateRequestTime(fed, second)
        total = (total + h.helicsInputGetDouble(before) + ord(name)) % 1000
        h.helicsPublicationPublishDouble(own, total)
    if name == "a":
        print("total", total)
    h.helicsFederateDisconnect(fed)


if len(sys.argv) > 2:
    federate(int(sys.argv[1]), *sys.argv[2:])
else:
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    broker = h.helicsCreateBroker("tcpss", "", f"-f3 --port={port} {LOCAL}")
    children = [subprocess.Popen([sys.executable, *sys.argv, name, str(port)]) for name in NAMES]
    sys.exit(max(child.wait() for child in children))
