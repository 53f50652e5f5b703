"""A mosaik simulator in a process of its own. The scheduler's probe has its steps; only this process has its stack."""

from __future__ import annotations

from typing import Any

from .core.probe import Probe
from .core.process import begin
from .core.stream import stream


def install(probe: Probe, connection: Any) -> None:
    def heard(_channel: object, request: Any) -> None:
        method, arguments, _keywords = request.content
        if method == "init":
            begin()
            stream.tell("serves", name=arguments[0])

    probe.wrap(connection.Channel, "next_request", lambda self: self, heard)
