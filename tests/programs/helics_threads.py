"""Two federates in threads, with the class API: one asks asynchronously, one iterates, and they send messages."""

import threading
import time

from helics import (
    HelicsIterationRequest,
    helicsCreateBroker,
    helicsCreateCombinationFederate,
    helicsCreateFederateInfo,
)

STEPS = 12


def federate(name):
    info = helicsCreateFederateInfo()
    info.core_type = "inproc"
    info.core_init = "--federates=1 --broker=hub"
    info.property["TIME_PERIOD"] = 1.0
    return helicsCreateCombinationFederate(name, info)


def meter(fed):
    outbox = fed.register_global_endpoint("meter/out")
    fed.enter_executing_mode()
    for second in range(1, STEPS + 1):
        outbox.send_data(f"reading {second}".encode(), "billing/in")
        fed.request_time_async(second)
        fed.request_time_complete()
    fed.disconnect()


def billing(fed):
    inbox = fed.register_global_endpoint("billing/in")
    fed.enter_executing_mode()
    for second in range(1, STEPS + 1):
        fed.request_time_iterative(second, HelicsIterationRequest.NO_ITERATION)
        while inbox.has_message():
            print(inbox.get_message().data)
        time.sleep(0.06)
    fed.disconnect()


broker = helicsCreateBroker("inproc", "hub", "--federates=2")
threads = [threading.Thread(target=work, args=[federate(work.__name__)]) for work in (meter, billing)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
