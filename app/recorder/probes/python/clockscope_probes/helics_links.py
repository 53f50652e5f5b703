"""What passes between HELICS federates, and who depends on whom.

A federate knows only the names of interfaces. So each says whose they are, in the folder that all processes share,
before it asks to initialize; and HELICS lets nobody go on until all have asked.
"""

from __future__ import annotations

import functools
import re
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .core.lanes import shared_path
from .core.probe import Probe
from .core.stream import stream

if TYPE_CHECKING:
    from .helics import Federate

VALUES = "Bytes String Integer Boolean Double Time Char Complex Vector ComplexVector NamedPoint DataBuffer".split()
GIVES_INTERFACE = re.compile(
    "helicsFederate(Register|Get)(Global)?(Type|Targeted)?(Publication|Input|Subscription|Endpoint)(ByIndex|ByTarget)?"
)


class Interface:
    """An input goes by the name of the publication that it reads."""

    def __init__(self, federate: Federate, name: str) -> None:
        self.federate = federate
        self.name = name


class Links:
    def __init__(self, probe: Probe, capi: Any, find: Callable[[object], Federate | None]) -> None:
        self._probe, self._capi, self._find = probe, capi, find
        self._lib, self._null = capi.lib, capi.ffi.NULL
        # One interface may have several handles. By each of them: its federate's handle, and once used, what it is.
        self._holders: dict[object, object] = {}
        self._known: dict[object, Interface] = {}
        self._endpoint_owners: dict[str, str | None] = {}
        self._counts: Counter[tuple[str, str, str]] = Counter()
        self._has_hidden_dependency: set[Federate | None] = set()

    def text(self, pointer: object) -> str:
        return str(self._capi.ffi.string(pointer).decode(errors="replace"))

    def _all(self, federate: Federate, kind: str) -> list[object]:
        count = getattr(self._lib, f"helicsFederateGet{kind}Count")(federate.handle)
        by_index = getattr(self._lib, f"helicsFederateGet{kind}ByIndex")
        return [by_index(federate.handle, index, self._null) for index in range(count)]

    def announce(self, federate: Federate) -> None:
        for handle in self._all(federate, "Publication"):
            _own("publication", self.text(self._lib.helicsPublicationGetName(handle)), federate)
        for handle in self._all(federate, "Endpoint"):
            _own("endpoint", self.text(self._lib.helicsEndpointGetName(handle)), federate)
            # Who may send to it is not known.
            self._has_hidden_dependency.add(federate)
        self._endpoint_owners.clear()

    def connect(self, federate: Federate) -> None:
        """Dependencies are stated only if all are known, since stating one denies the others."""
        sources: set[str | None] = set()
        for handle in self._all(federate, "Input"):
            connections = self._lib.helicsInputGetOption(handle, self._lib.HELICS_HANDLE_OPTION_CONNECTIONS)
            if connections == 1:
                target = self.text(self._lib.helicsInputGetTarget(handle))
                sources.add(_owner("publication", target) or _tell_of_stranger(target))
            elif connections > 1:
                sources.add(None)
        if None not in sources and federate not in self._has_hidden_dependency:
            for source in sorted(str(source) for source in sources - {federate.lane.name}):
                federate.lane.tell("depends", on=source)

    def install(self) -> None:
        for name in filter(GIVES_INTERFACE.fullmatch, dir(self._capi)):
            self._wrap(name, lambda fed, *_, **__: fed.handle, self._given)
        for kind in VALUES:
            self._wrap(f"helicsPublicationPublish{kind}", self._publishing)
            self._wrap(f"helicsInputGet{kind}", self._reading)
        for kind in ("Bytes", "String"):
            for at in ("", "At"):
                self._wrap(f"helicsEndpointSend{kind}{at}", lambda endpoint, *_, **__: self._sending(endpoint, ""))
                self._wrap(f"helicsEndpointSend{kind}To{at}", self._sending_to)
        for name in ("helicsEndpointSendMessage", "helicsEndpointSendMessageZeroCopy"):
            self._wrap(name, self._sending_message)
        self._wrap("helicsEndpointGetMessage", self._reader_of, self._received)
        self._wrap("helicsFederateGetMessage", lambda fed: self._find(fed.handle), self._received)
        self._wrap("helicsFederateAddDependency", self._adding_dependency)

    def _adding_dependency(self, fed: Any, name: str) -> None:
        self._has_hidden_dependency.add(self._find(fed.handle))

    def _given(self, holder: object, interface: Any) -> None:
        if self._holders.get(interface.handle) != holder:
            self._known.pop(interface.handle, None)
        self._holders[interface.handle] = holder

    def _learn(self, handle: object, get_name: Callable[[object], object]) -> Interface | None:
        known = self._known.get(handle)
        if known is not None and known.federate.lane.is_open:
            return known
        federate = self._find(self._holders[handle]) if handle in self._holders else None
        if federate is None:
            return None
        known = self._known[handle] = Interface(federate, self.text(get_name(handle)))
        return known

    def _wrap(self, name: str, before: Callable[..., object], after: Callable[..., None] | None = None) -> None:
        if hasattr(self._capi, name):
            self._probe.wrap(self._capi, name, before, after)

    def _publishing(self, pub: Any, *_args: object, **_kwargs: object) -> None:
        if output := self._learn(pub.handle, self._lib.helicsPublicationGetName):
            output.federate.lane.write_value(output.name, None)

    def _reading(self, ipt: Any) -> None:
        if self._lib.helicsInputIsUpdated(ipt.handle) and (
            known := self._learn(ipt.handle, self._lib.helicsInputGetTarget)
        ):
            known.federate.lane.read_value(known.name, None)

    def _sending_to(self, endpoint: Any, data: object, destination: str | None, time: object = None) -> None:
        self._sending(endpoint, destination or "")

    def _sending_message(self, endpoint: Any, message: Any) -> None:
        self._sending(endpoint, self.text(self._lib.helicsMessageGetDestination(message.handle)))

    def _sending(self, endpoint: Any, destination: str) -> None:
        known = self._learn(endpoint.handle, self._lib.helicsEndpointGetName)
        if known is None:
            return
        federate, source = known.federate, known.name
        destination = destination or self.text(self._lib.helicsEndpointGetDefaultDestination(endpoint.handle))
        reader = self._endpoint_owner(destination)
        if reader is None:
            federate.lane.event(f"sends from {source}")
        else:
            federate.lane.tell("send", name=source, peer=reader, id=self._number("sent", source, destination))

    def _reader_of(self, endpoint: Any) -> Federate | None:
        known = self._learn(endpoint.handle, self._lib.helicsEndpointGetName)
        return known.federate if known is not None else None

    def _received(self, federate: Federate, message: Any) -> None:
        if not self._lib.helicsMessageIsValid(message.handle):
            return
        source = self.text(self._lib.helicsMessageGetSource(message.handle))
        destination = self.text(self._lib.helicsMessageGetDestination(message.handle))
        # Its own time leaves out a delay that its sender or a filter meant it to have.
        sent = self._lib.helicsMessageGetTime(message.handle)
        peer = self._endpoint_owner(source) or _tell_of_stranger(source)
        federate.lane.tell("recv", name=source, sent=sent, peer=peer, id=self._number("received", source, destination))

    def _endpoint_owner(self, name: str) -> str | None:
        if name not in self._endpoint_owners:
            self._endpoint_owners[name] = _owner("endpoint", name)
        return self._endpoint_owners[name]

    def _number(self, side: str, source: str, destination: str) -> str:
        """Both ends count the messages between two endpoints."""
        self._counts[side, source, destination] += 1
        return f"{source}>{destination}#{self._counts[side, source, destination]}"


@functools.cache
def _tell_of_stranger(interface: str) -> str | None:
    """It belongs to a federate that has no probe in it."""
    stream.tell("stranger", interface=interface)
    return None


def _own(kind: str, name: str, federate: Federate) -> None:
    with open(shared_path(kind, name), "w", encoding="utf-8") as file:
        file.write(federate.lane.name)


def _owner(kind: str, name: str) -> str | None:
    try:
        with open(shared_path(kind, name), encoding="utf-8") as file:
            return file.read() or None
    except FileNotFoundError:
        return None
