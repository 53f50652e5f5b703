"""Small federations in threads, one for each way of using HELICS: `python3 helics_styles.py CASE`."""

import os
import sys
import threading
import time

import helics as h


def settings():
    info = h.helicsCreateFederateInfo()
    info.core_type = "inproc"
    info.core_init = "--federates=1 --broker=hub"
    info.property["TIME_PERIOD"] = 1.0
    return info


def run(*members, flags="", wire=lambda broker: None):
    """Each member is a function, which is given its federate and names it."""
    broker = h.helicsCreateBroker("inproc", "hub", f"-f {len(members)} {flags}")
    wire(broker)

    def one(member):
        fed = h.helicsCreateCombinationFederate(member.__name__, settings())
        member(fed)
        fed.disconnect()

    threads = [threading.Thread(target=one, args=[member]) for member in members]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def each_second(fed, act=lambda now: None):
    fed.enter_executing_mode()
    for second in range(1, 9):
        act(fed.request_time(second))


def source(fed):
    level = h.helicsFederateRegisterGlobalTypePublication(fed, "level", "double")
    h.helicsPublicationAddTarget(level, "by_publisher")
    fed.add_alias("level", "alias")
    each_second(fed, lambda now: level.publish(10.0 * now))


def reader(fed):
    level = h.helicsFederateRegisterSubscription(fed, "level")
    h.helicsInputSetDefaultDouble(level, 0.0)
    each_second(fed, lambda now: level.double)


def global_time():
    def loner(fed):
        each_second(fed, lambda now: time.sleep(0.15))

    def reader(fed):
        h.helicsFederateRegisterGlobalTypeInput(fed, "by_publisher", "double")
        each_second(fed)

    run(source, reader, loner, flags="--globaltime")


def linked():
    def reading(name, target=None):
        def member(fed):
            gauge = h.helicsFederateRegisterGlobalTypeInput(fed, name, "double")
            h.helicsInputSetDefaultDouble(gauge, 0.0)
            if target:
                gauge.add_target(target)
            each_second(fed, lambda now: gauge.double)

        member.__name__ = name
        return member

    readers = [reading("by_broker"), reading("by_publisher"), reading("by_alias", "alias")]
    run(source, *readers, wire=lambda broker: h.helicsBrokerDataLink(broker, "level", "by_broker"))


def working_ahead(hangs=False):
    def crunch(second):
        time.sleep(600 if hangs and second == 5 else 0.15)

    def solver(fed):
        h.helicsFederateRegisterGlobalTypePublication(fed, "level", "double")
        fed.enter_executing_mode()
        for second in range(1, 9):
            fed.request_time_async(second)
            crunch(second)
            fed.request_time_complete()

    run(solver, reader)


def hanging_ahead():
    working_ahead(hangs=True)


def overtaking():
    """Those sent at 2 s and at 4 s overtake the ones before. The last two are alike but for their dates."""

    def sender(fed):
        port = fed.register_global_endpoint("out")
        letters = {1: ("first", 7), 2: ("second", 3), 3: ("same", 6), 4: ("same", 5)}
        each_second(fed, lambda now: now in letters and port.send_data(letters[now][0], "in", letters[now][1]))

    def receiver(fed):
        port = fed.register_global_endpoint("in")
        each_second(fed, lambda now: port.has_message() and port.get_message())

    run(sender, receiver)


def late_to_initialize():
    def prompt(fed):
        fed.enter_initializing_mode_iterative()
        fed.enter_executing_mode()

    def late(fed):
        time.sleep(600)

    run(prompt, late)


def dying_in_a_thread():
    def valve(fed):
        try:
            each_second(fed, lambda now: 1 / (4 - now))
        finally:
            fed.disconnect()

    run(valve, each_second)


def dying_after_leaving():
    broker = h.helicsCreateBroker("inproc", "hub", "-f 1")
    fed = h.helicsCreateValueFederate("tank", settings())
    each_second(fed)
    fed.disconnect()
    raise OSError(f"the results of {broker.identifier} cannot be saved")


def called_back():
    @h.ffi.callback("void(double, int, void *)")
    def update(now, is_iterating, _):
        print("updated at", now, flush=True)
        time.sleep(0.15)

    @h.ffi.callback("double(double, void *)")
    def next_time(now, _):
        return now + 1 if now < 8 else h.HELICS_TIME_MAXTIME

    broker = h.helicsCreateBroker("inproc", "hub", "-f 2")
    slow = h.helicsCreateCallbackFederate("slow", settings())
    quick = h.helicsCreateCombinationFederate("quick", settings())
    for fed in (slow, quick):
        h.helicsFederateRegisterGlobalEndpoint(fed, h.helicsFederateGetName(fed))
    h.helicsFederateSetTimeUpdateCallback(slow, update, h.ffi.NULL)
    h.helicsCallbackFederateNextTimeCallback(slow, next_time, h.ffi.NULL)
    h.helicsFederateEnterInitializingMode(slow)
    each_second(quick)
    quick.disconnect()
    h.helicsBrokerWaitForDisconnect(broker, 3000)
    # HELICS 3.6.1 crashes in its own clean-up after a callback federate.
    os._exit(0)


globals()[sys.argv[1]]()
