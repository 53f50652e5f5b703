"""Who is connected to whom in a HELICS federation.

HELICS tells a federate its sources and its dependencies, but only by their numbers. So before it asks to initialize,
each says in the shared folder what its own numbers mean; and HELICS lets nobody go on until all have asked.
"""

from __future__ import annotations

import functools
import json
from typing import Any

from .core import shared
from .core.stream import stream
from .helics_federate import Federate

# The numbers outside this range are those of brokers and cores.
FEDERATE_IDS = range(0x2_0000, 0x7000_0000)
# Among more federates than this, that all wait for all is left to be inferred.
MOST_STATED = 200
FLAGS = ("uninterruptible", "wait_for_current_time_update")
TIMES = {"period": "PERIOD", "offset": "OFFSET", "time_delta": "DELTA"}


def announce(federate: Federate) -> None:
    federate.federation = federation = federate.ask("name", str, "root")
    graph = federate.data_flow()
    outputs = {str(output["handle"]): output.get("key", "") for output in graph.get("publications", [])}
    known = json.dumps({"name": federate.name, "outputs": outputs})
    shared.state("federate", f"{_id_in(graph)} {federation}", known)
    shared.state("named", f"{federate.name} {federation}")
    for handle in federate.interfaces("Endpoint"):
        name = federate.text(federate.lib.helicsEndpointGetName(handle))
        shared.state("endpoint", f"{name} {federation}", federate.name)


def _id_in(graph: Any) -> object:
    return graph.get("attributes", graph).get("id")


def owner_of_endpoint(federate: Federate, name: str) -> str | None:
    return shared.stated("endpoint", f"{name} {federate.federation}")


def _known(federate: Federate, number: object) -> Any:
    return json.loads(shared.stated("federate", f"{number} {federate.federation}") or "null")


@functools.cache
def tell_of_stranger(interface: str) -> None:
    """It belongs to a federate that has no probe in it."""
    stream.tell("stranger", interface=interface)


def names_of_input(federate: Federate, handle: object) -> tuple[str, str]:
    lib = federate.lib
    return federate.text(lib.helicsInputGetName(handle)), federate.text(lib.helicsInputGetTarget(handle))


def name_of_input(federate: Federate, handle: object) -> str:
    """That of the publication which it reads, however the two were linked. One that reads several has its own."""
    own, target = names = names_of_input(federate, handle)
    sources = federate.sources.get(names, [])
    return (own or target) if len(sources) > 1 else ("".join(sources) or target or own)


def find_sources(federate: Federate) -> None:
    inputs = federate.data_flow().get("inputs", [])
    for handle, told in zip(federate.interfaces("Input"), sorted(inputs, key=lambda told: told["handle"])):
        own, target = names = names_of_input(federate, handle)
        sources = federate.sources[names] = []
        for source in told.get("sources", []):
            known = _known(federate, source["federate"])
            if known is None:
                tell_of_stranger(target or own)
            sources.append(known["outputs"].get(str(source["handle"]), "") if known else "")


def tell_options(federate: Federate) -> None:
    lib = federate.lib
    for name in FLAGS:
        if federate.get("FlagOption", getattr(lib, f"HELICS_FLAG_{name.upper()}")):
            federate.lane.tell("option", name=name, value="")
    for name, constant in TIMES.items():
        seconds = federate.get("TimeProperty", getattr(lib, f"HELICS_PROPERTY_TIME_{constant}"))
        # The least that HELICS allows is a nanosecond, which means none.
        if seconds > 1e-9:
            federate.lane.tell("option", name=name, value=f"{seconds:.15g}")


def tell_ports(federate: Federate) -> None:
    lib, lane = federate.lib, federate.lane
    for kind, port in (("Publication", "output"), ("Endpoint", "endpoint")):
        for handle in federate.interfaces(kind):
            name = federate.text(getattr(lib, f"helics{kind}GetName")(handle))
            lane.tell("port", name=name, kind=port)
    for handle in federate.interfaces("Input"):
        is_connected = lib.helicsInputGetOption(handle, lib.HELICS_HANDLE_OPTION_CONNECTIONS) > 0
        is_spare = not is_connected and lib.helicsInputGetOption(handle, lib.HELICS_HANDLE_OPTION_CONNECTION_OPTIONAL)
        name = name_of_input(federate, handle)
        lane.tell("port", name=name, kind="input", connected=None if is_spare else is_connected)


def tell_dependencies(federate: Federate) -> None:
    """They are stated only if all are known, since stating one denies the others."""
    # An empty list says that it waits for no one. Anything that is no list means that the query failed.
    answer = federate.ask("dependencies", object)
    if answer == []:
        federate.lane.tell("depends", on=None)
    numbers = [int(number) for number in answer] if isinstance(answer, list) else []
    if len(numbers) == 1 and numbers[0] not in FEDERATE_IDS:
        # Under global time each waits for the broker alone, and that for everyone. One that waits for the broker
        # because anyone may send to its endpoints is among its own dependencies too.
        everyone = federate.ask("federates", list, "root")
        is_known = (shared.stated("named", f"{name} {federate.federation}") for name in everyone)
        others = everyone if len(everyone) <= MOST_STATED and all(is_known) else []
    else:
        known = [_known(federate, number) for number in numbers]
        others = [] if None in known else [other["name"] for other in known]
    for name in sorted(set(others) - {federate.name}):
        federate.lane.tell("depends", on=name)
