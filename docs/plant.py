"""The tour's program: a tank, the pump that fills it, and a logger, as three HELICS federates.

It needs `pip install helics`, and knows nothing of Clockscope.
"""

import threading
import time
from typing import Any

import helics as h

MINUTE = 60


def join(name: str, output: str, source: str) -> tuple[Any, Any, Any]:
    info = h.helicsCreateFederateInfo()
    h.helicsFederateInfoSetCoreTypeFromString(info, "inproc")
    h.helicsFederateInfoSetCoreInitString(info, "--broker=plant")
    h.helicsFederateInfoSetFlagOption(info, h.HELICS_FLAG_UNINTERRUPTIBLE, True)
    federate = h.helicsCreateValueFederate(name, info)
    sent = h.helicsFederateRegisterPublication(
        federate, output, h.HELICS_DATA_TYPE_DOUBLE, ""
    )
    read = h.helicsFederateRegisterSubscription(federate, source, "")
    h.helicsInputSetDefaultDouble(read, 0.0)
    h.helicsFederateEnterExecutingMode(federate)
    return federate, sent, read


def tank() -> None:
    federate, sent, inflow = join("tank", "level", "pump/flow")
    level = 0.0
    for second in range(1, MINUTE + 1):
        h.helicsFederateRequestTime(federate, second)
        level = round(0.9 * level + h.helicsInputGetDouble(inflow), 3)
        time.sleep(0.04)  # Stands for a solver.
        h.helicsPublicationPublishDouble(sent, level)
    h.helicsFederateDisconnect(federate)


def pump(target: float = 10.0, gain: float = 0.2) -> None:
    federate, sent, gauge = join("pump", "flow", "tank/level")
    integral = 0.0
    for second in range(2, MINUTE + 1, 2):
        h.helicsFederateRequestTime(federate, second)
        error = round(target - h.helicsInputGetDouble(gauge), 3)
        integral = round(integral + 0.02 * error, 3)
        time.sleep(0.015)
        h.helicsPublicationPublishDouble(sent, max(0.0, gain * error + integral))
    h.helicsFederateDisconnect(federate)


def logger() -> None:
    federate, _, gauge = join("logger", "unused", "tank/level")
    for second in range(5, MINUTE + 1, 5):
        h.helicsFederateRequestTime(federate, second)
        print(f"{second:3} s  level {h.helicsInputGetDouble(gauge):6.2f}", flush=True)
    h.helicsFederateDisconnect(federate)


broker = h.helicsCreateBroker("inproc", "plant", "--federates=3")
threads = [threading.Thread(target=federate) for federate in (tank, pump, logger)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
