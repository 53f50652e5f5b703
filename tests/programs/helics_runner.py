"""A federate made from a configuration file, for `helics run`: NAME, the one that it reads, the broker's port and its own."""

import json
import sys
import time

import helics as h

name, other, broker_port, port = sys.argv[1:]
with open(f"{name}.json", "w") as file:
    address = {"broker_address": "127.0.0.1", "brokerport": int(broker_port), "localport": int(port)}
    values = {"publications": [{"key": name, "type": "double", "global": True}], "subscriptions": [{"key": other}]}
    json.dump({"name": name, "period": 60, **address, **values}, file)
fed = h.helicsCreateValueFederateFromConfig(f"{name}.json")
h.helicsFederateEnterExecutingMode(fed)
for minute in range(1, 11):
    h.helicsFederateRequestTime(fed, 60 * minute)
    h.helicsInputGetDouble(h.helicsFederateGetInputByIndex(fed, 0))
    time.sleep(0.1 if name == "battery" else 0)
    h.helicsPublicationPublishDouble(h.helicsFederateGetPublicationByIndex(fed, 0), minute)
h.helicsFederateRequestTime(fed, h.HELICS_TIME_MAXTIME)
h.helicsFederateDestroy(fed)
