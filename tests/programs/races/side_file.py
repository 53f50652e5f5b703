"""Two HELICS federates. The house reads the weather from a file, and usually finds it fresh. --ok: it subscribes."""

import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import helics as h

OK = "--ok" in sys.argv


def federate(name, port, path):
    info = h.helicsCreateFederateInfo()
    h.helicsFederateInfoSetCoreTypeFromString(info, "tcpss")
    h.helicsFederateInfoSetCoreInitString(
        info, f"--broker_address=127.0.0.1 --broker_port={port} --local_interface=127.0.0.1 --loglevel=error"
    )
    h.helicsFederateInfoSetFlagOption(info, h.HELICS_FLAG_UNINTERRUPTIBLE, True)
    fed = h.helicsCreateValueFederate(name, info)
    out = h.helicsFederateRegisterGlobalPublication(fed, f"{name}/out", h.HELICS_DATA_TYPE_DOUBLE, "")
    other = h.helicsFederateRegisterSubscription(fed, "house/out" if name == "weather" else "weather/out", "")
    h.helicsInputSetDefaultDouble(other, 0.0)
    h.helicsFederateEnterExecutingMode(fed)
    used = 0.0
    for hour in range(1, 7):
        h.helicsFederateRequestTime(fed, hour)
        if name == "weather":
            path.with_suffix(".new").write_text(str(hour * 2.0))
            path.with_suffix(".new").replace(path)
            h.helicsPublicationPublishDouble(out, hour * 2.0)
        else:
            time.sleep(0.04)
            used += 20 - (h.helicsInputGetDouble(other) if OK else float(path.read_text()))
            h.helicsPublicationPublishDouble(out, used)
    h.helicsFederateRequestTime(fed, 7)
    if name == "house":
        print("heat used:", used)
    h.helicsFederateDisconnect(fed)


if len(sys.argv) > 3:
    federate(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
else:
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    broker = h.helicsCreateBroker("tcpss", "", f"-f2 --port={port} --local_interface=127.0.0.1 --loglevel=error")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "outside.txt")
        path.write_text("0")
        children = [
            subprocess.Popen([sys.executable, __file__, name, str(port), path, *sys.argv[1:]])
            for name in ("weather", "house")
        ]
        sys.exit(max(child.wait() for child in children))
