"""The values and the messages that pass between HELICS federates."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from . import helics_wiring as wiring
from .core import shared, values
from .core.probe import Probe
from .core.values import IS_LIBRARYS_NOTHING, Digest, Port
from .helics_federate import END_OF_TIME, Federate

KINDS = "Bytes String Integer Boolean Double Time Char Vector ComplexVector".split()
# What an input gives that has had no value, and has no default.
NOTHING = {"Double": -1e49, "Integer": -(2**63)}
GIVES_INTERFACE = re.compile(
    "helicsFederate(Register|Get)(Global)?(Type|Targeted)?(Publication|Input|Subscription|Endpoint)(ByIndex|ByTarget)?"
)


class Endpoint:
    def __init__(self, federate: Federate, name: str) -> None:
        self.federate, self.lane, self.name = federate, federate.lane, name
        # The latest date that it has given a message, and the ids of those that have it.
        self.latest_date = 0.0
        self.dates: dict[str, float] = {}


class MergedInput(Port):
    """It gives one value that is made of several publications, such as their sum, and so reads each of them."""

    __slots__ = ("_sources",)

    def __init__(self, federate: Federate, name: str, sources: list[str]) -> None:
        super().__init__(federate.lane, name, is_output=False)
        self._sources = [Port(federate.lane, source, is_output=False) for source in sources if source]

    def tell(self, value: object) -> None:
        for source in self._sources:
            source.tell(None)
        if self.name not in (source.name for source in self._sources):
            super().tell(value)


class Flows:
    def __init__(self, probe: Probe, capi: Any, find: Callable[[object], Federate | None]) -> None:
        self._probe, self._capi, self._find, self._lib = probe, capi, find, capi.lib
        # One interface may have several handles. By each of them: its federate's handle, and once used, what it is.
        self._holders: dict[object, object] = {}
        self._known: dict[object, Any] = {}
        self._endpoint_owners: dict[tuple[str, str], str | None] = {}
        self._may_be_altered = False

    def forget_names(self) -> None:
        """A federate has learnt more of its connections."""
        self._known.clear()
        self._endpoint_owners.clear()
        self._may_be_altered = bool(shared.stated("helics", "custom filter"))

    def install(self) -> None:
        for name in filter(GIVES_INTERFACE.fullmatch, dir(self._capi)):
            self._wrap(name, lambda fed, *_, **__: fed.handle, self._given)
        self._install_values()
        for kind in ("Bytes", "String"):
            self._wrap(f"helicsEndpointSend{kind}", lambda endpoint, data: self._sending(endpoint, data))
            self._wrap(
                f"helicsEndpointSend{kind}At", lambda endpoint, data, time: self._sending(endpoint, data, "", time)
            )
            self._wrap(f"helicsEndpointSend{kind}To", self._sending)
            self._wrap(f"helicsEndpointSend{kind}ToAt", self._sending)
        for name in ("helicsEndpointSendMessage", "helicsEndpointSendMessageZeroCopy"):
            self._wrap(name, self._sending_message)
        self._wrap("helicsEndpointGetMessage", self._reader_of, self._received)
        self._wrap("helicsFederateGetMessage", lambda fed: self._find(fed.handle), self._received)
        self._wrap("helicsFilterSetCustomCallback", lambda *_, **__: shared.state("helics", "custom filter"))

    def _install_values(self) -> None:
        known = self._known

        def publishing(pub: Any, value: object = None, **by_name: object) -> None:
            port = known.get(pub.handle)
            if port is None or not port.lane.is_open:
                port = self._learn(pub.handle, self._output)
            if port is not None:
                port.tell(by_name.popitem()[1] if by_name else value)

        def publishing_complex(pub: Any, real: Any, imag: Any = 0) -> None:
            is_plain = {type(real), type(imag)} <= {int, float, complex}
            publishing(pub, complex(real) + complex(imag) * 1j if is_plain else None)

        def reading(ipt: Any) -> Port | None:
            port: Port | None = known.get(ipt.handle)
            return port if port is not None and port.lane.is_open else self._learn(ipt.handle, self._input)

        def having_read(nothing: object) -> Callable[[Port, object], None]:
            def tell(port: Port, value: object) -> None:
                is_nothing = nothing is not None and value == nothing
                port.tell_flagged(value, IS_LIBRARYS_NOTHING) if is_nothing else port.tell(value)

            return tell

        for kind in KINDS:
            self._wrap(f"helicsPublicationPublish{kind}", publishing)
        self._wrap("helicsPublicationPublishComplex", publishing_complex)
        self._wrap("helicsPublicationPublishNamedPoint", lambda pub, string, value: publishing(pub, (string, value)))
        self._wrap("helicsPublicationPublishDataBuffer", lambda pub, buffer: publishing(pub))
        for kind in (*KINDS, "Complex", "ComplexObject", "NamedPoint", "DataBuffer"):
            self._wrap(f"helicsInputGet{kind}", reading, having_read(NOTHING.get(kind)))

    def _wrap(self, name: str, before: Callable[..., object], after: Callable[..., None] | None = None) -> None:
        if hasattr(self._capi, name):
            self._probe.wrap(self._capi, name, before, after)

    def _given(self, holder: object, interface: Any) -> None:
        if self._holders.get(interface.handle) != holder:
            self._known.pop(interface.handle, None)
        self._holders[interface.handle] = holder

    def _learn(self, handle: object, make: Callable[[Federate, object], Any]) -> Any:
        known = self._known.get(handle)
        if known is None or not known.lane.is_open:
            federate = self._find(self._holders[handle]) if handle in self._holders else None
            if federate is None or not federate.lane.is_open:
                return None
            known = self._known[handle] = make(federate, handle)
        return known

    def _output(self, federate: Federate, handle: object) -> Port:
        return Port(federate.lane, federate.text(self._lib.helicsPublicationGetName(handle)), is_output=True)

    def _input(self, federate: Federate, handle: object) -> Port:
        name = wiring.name_of_input(federate, handle)
        sources = federate.sources.get(wiring.names_of_input(federate, handle), [])
        return MergedInput(federate, name, sources) if len(sources) > 1 else Port(federate.lane, name, is_output=False)

    def _endpoint(self, federate: Federate, handle: object) -> Endpoint:
        return Endpoint(federate, federate.text(self._lib.helicsEndpointGetName(handle)))

    def _endpoint_owner(self, federate: Federate, name: str) -> str | None:
        key = federate.federation, name
        if key not in self._endpoint_owners:
            self._endpoint_owners[key] = wiring.owner_of_endpoint(federate, name)
        return self._endpoint_owners[key]

    def _digest_of(self, message: Any) -> Digest:
        length = self._lib.helicsMessageGetByteCount(message.handle)
        data = self._lib.helicsMessageGetBytesPointer(message.handle)
        return values.of_bytes(self._capi.ffi.buffer(data, length) if length else b"")

    def _id(self, source: str, digest: object) -> str:
        """A message is known by what is in it, since one may overtake another, and a filter may drop some."""
        return source if self._may_be_altered else f"{source}#{digest}"

    def _sending_message(self, endpoint: Any, message: Any) -> None:
        destination = self._capi.ffi.string(self._lib.helicsMessageGetDestination(message.handle))
        time = self._lib.helicsMessageGetTime(message.handle)
        self._send(endpoint, self._digest_of(message), destination.decode(errors="replace"), time)

    def _sending(self, endpoint: Any, data: object, destination: str | None = "", time: float = 0.0) -> None:
        self._send(endpoint, values.describe(data), destination or "", time)

    def _send(self, endpoint: Any, digest: object, destination: str, time: float) -> None:
        known: Endpoint | None = self._learn(endpoint.handle, self._endpoint)
        if known is None:
            return
        federate = known.federate
        destination = destination or federate.text(self._lib.helicsEndpointGetDefaultDestination(endpoint.handle))
        key = self._id(known.name, digest)
        federate.lane.tell(
            "send",
            name=known.name,
            to=destination or None,
            peer=self._endpoint_owner(federate, destination),
            id=self._told_apart(known, key, max(float(time), federate.time)),
            digest=None if values.are_left_out() else digest,
        )

    def _told_apart(self, endpoint: Endpoint, key: str, date: float) -> str:
        """Of messages that are alike, the first to be sent is taken to be read first, unless one overtakes."""
        if endpoint.latest_date <= endpoint.federate.time:
            endpoint.dates.clear()
        if date < endpoint.dates.get(key, date):
            key = _dated(key, date)
            shared.state("overtakes", key)
        elif date > endpoint.federate.time:
            endpoint.dates[key], endpoint.latest_date = date, max(date, endpoint.latest_date)
        return key

    def _reader_of(self, endpoint: Any) -> Federate | None:
        known: Endpoint | None = self._learn(endpoint.handle, self._endpoint)
        return known.federate if known is not None else None

    def _received(self, federate: Federate, message: Any) -> None:
        if not self._lib.helicsMessageIsValid(message.handle):
            return
        source, digest = federate.text(self._lib.helicsMessageGetSource(message.handle)), self._digest_of(message)
        # Its own time leaves out a delay that its sender or a filter meant it to have.
        date, key = self._lib.helicsMessageGetTime(message.handle), self._id(source, digest)
        peer = self._endpoint_owner(federate, source)
        # A value that is published to an endpoint comes as a message with no source.
        if peer is None and source:
            wiring.tell_of_stranger(source)
        is_at_end = federate.time >= END_OF_TIME
        federate.lane.tell(
            "recv",
            name=source,
            sent=date,
            peer=peer,
            id=_dated(key, date) if shared.stated("overtakes", _dated(key, date)) else key,
            digest=None if values.are_left_out() else digest,
            at_end=is_at_end,
        )
        if is_at_end and not self._lib.helicsFederateHasMessage(federate.handle):
            self._probe.drop_lane(federate)


def _dated(key: str, date: float) -> str:
    return f"{key}@{date:.9f}"
