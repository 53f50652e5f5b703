from __future__ import annotations

import contextlib
import json
import socket
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ._time import nanoseconds

DEFAULT_ADDRESS = "127.0.0.1:7376"


class ClockError(Exception):
    """Clockscope cannot be reached, has gone, or has refused what it was told."""


class Ended(Exception):
    """The run is over. A ``with Client(...)`` block ends quietly on this."""

    def __init__(self, outcome: str) -> None:
        super().__init__(outcome)
        self.outcome = outcome


@dataclass(frozen=True)
class Message:
    sender: str
    name: str
    sent: int
    data: Any


@dataclass(frozen=True)
class Ask:
    """A model has begun a phase, such as a movement's preparation, that needs this program's answer."""

    sender: str
    phase: str
    features: list[str]


class Client:
    """One participant. It holds the clock from each grant until it next waits.

    Making one joins the run, and returns with the first grant. ``on_ask`` is called, while this
    program waits, for each ask; it returns False to reject it. Without it, asks are accepted at once.
    """

    def __init__(
        self, name: str, address: str = DEFAULT_ADDRESS, *, on_ask: Callable[[Ask], bool | None] | None = None
    ) -> None:
        self.now = 0
        """The time last granted."""
        self.inbox: list[Message] = []
        """What came with the last grant or sync."""
        self._on_ask = on_ask
        host, _, port = address.rpartition(":")
        try:
            self._socket = socket.create_connection((host.strip("[]") or "127.0.0.1", int(port)))
        except (OSError, ValueError) as error:
            raise ClockError(f"cannot reach {address} ({error}); is `clockscope serve` running?") from error
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._lines = self._socket.makefile("rb")
        try:
            self._request(op="join", v=1, name=name, answers=on_ask is not None)
        except BaseException:
            self._close()
            raise

    def wait_until(self, time: int, *, wake: bool = False) -> list[Message]:
        """Blocks until the clock reaches ``time``, or with ``wake`` until a message comes if that is sooner."""
        return self._request(op="wait", t=nanoseconds(time), wake=wake)

    def wait_for(self, span: int, *, wake: bool = False) -> list[Message]:
        """``wait_until``, counted from now."""
        return self.wait_until(self.now + nanoseconds(span), wake=wake)

    def wait_for_change(self) -> list[Message]:
        """Blocks until the clock next moves."""
        return self._request(op="wait", change=True)

    def wait_for_message(self) -> list[Message]:
        """Asks for no time, and blocks until a message comes."""
        return self._request(op="wait")

    def sync(self, peer: str) -> list[Message]:
        """Strict timing: holds the clock until ``peer`` has finished its work and its answers."""
        return self._request(op="sync", **{"with": peer})

    def send(self, to: str, name: str, data: Any = None) -> None:
        """``data`` is anything that JSON can hold."""
        self._say(op="send", to=to, name=name, data=data)

    def event(self, name: str) -> None:
        """Marks an event on this participant's lane."""
        self._say(op="note", ev="event", name=name)

    def phase(self, name: str, start: int, planned: int) -> None:
        """Marks a phase that began at ``start`` and ends now."""
        self._say(op="note", ev="phase", name=name, start=nanoseconds(start), planned=nanoseconds(planned))

    def extend(self, name: str, by: int) -> None:
        """Marks that a phase is being extended, which counts as drift."""
        self._say(op="note", ev="extend", name=name, by=nanoseconds(by))

    def leave(self) -> None:
        """Goes cleanly. A program that ends without this is reported as having died."""
        with contextlib.suppress(OSError):
            self._socket.sendall(b'{"op":"leave"}\n')
            # Closing with a line unread resets the connection, which could lose the leave.
            self._socket.shutdown(socket.SHUT_WR)
            self._lines.read()
        self._close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if error is None or (isinstance(error, SystemExit) and not error.code):
            self.leave()
        self._close()
        return isinstance(error, Ended)

    def _close(self) -> None:
        self._lines.close()
        self._socket.close()

    def _say(self, **fields: Any) -> None:
        try:
            self._socket.sendall(json.dumps(fields, allow_nan=False).encode() + b"\n")
        except ConnectionError:
            # Clockscope has hung up, and its last line says why.
            while True:
                self._hear()

    def _hear(self) -> dict[str, Any]:
        try:
            line = self._lines.readline()
        except ConnectionError:
            line = b""
        if not line.endswith(b"\n"):
            raise ClockError("Clockscope closed the connection")
        heard: dict[str, Any] = json.loads(line)
        if heard["op"] == "end":
            raise Ended(heard["outcome"])
        if heard["op"] == "error":
            raise ClockError(heard["message"])
        return heard

    def _request(self, **fields: Any) -> list[Message]:
        self._say(**fields)
        while True:
            heard = self._hear()
            if heard["op"] == "ask" and self._on_ask is not None:
                verdict = self._on_ask(Ask(heard["from"], heard["phase"], heard["features"]))
                self._say(op="answer", id=heard["id"], accept=verdict is None or bool(verdict))
            elif heard["op"] in ("grant", "synced"):
                self.now = heard.get("t", self.now)
                self.inbox = [Message(one["from"], one["name"], one["sent"], one["data"]) for one in heard["inbox"]]
                return self.inbox
