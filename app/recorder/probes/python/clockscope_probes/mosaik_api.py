"""A mosaik simulator in a process of its own. Its lane is the scheduler's, but its steps are begun and gated here.

From each answer until the scheduler has heard it, the lane is blocked.
"""

from __future__ import annotations

import sys
from typing import Any
from weakref import WeakKeyDictionary

from .core import blocks, shared
from .core.frames import variables_of
from .core.lanes import Lane
from .core.probe import Probe
from .core.process import begin
from .core.stacks import outwards
from .core.stream import stream
from .mosaik_answers import WAITS_FOR


def connection_name(channel: Any) -> str:
    """The same at both of its ends."""
    ends = (channel._writer.get_extra_info(end) for end in ("sockname", "peername"))
    return str(sorted(end[1] for end in ends))


class ServedLane(Lane):
    """`owner` is the scheduler's process id, and its number for the lane."""

    def __init__(self, name: str, owner: str, simulator: object) -> None:
        self.simulator = simulator
        self._pid, self._theirs = map(int, owner.split())
        super().__init__(name)

    def _join(self, style: int, time: float) -> None:
        self.tell("shares", pid=self._pid, theirs=self._theirs)

    def subject(self) -> object:
        return self.simulator


class Served:
    def __init__(self, name: str, connection: str) -> None:
        self.name, self.connection = name, connection
        self.lane: ServedLane | None = None
        self.has_stepped = False


def _simulator() -> object:
    """The API's loop, which has just been given a request, has it in a variable."""
    loops = (frame for frame in outwards(sys._getframe()) if frame.f_globals.get("__name__") == "mosaik_api_v3")
    return next((variables_of(frame).get("sim") for frame in loops), None)


def install(probe: Probe, connection: Any) -> None:
    served: WeakKeyDictionary[object, Served] = WeakKeyDictionary()

    def heard(channel: object, request: Any) -> None:
        method, arguments, _keywords = request.content
        if method == "init" and begin():
            served[channel] = Served(arguments[0], connection_name(channel))
            stream.tell("serves", name=arguments[0])
            shared.state("mosaik-probe", served[channel].connection)
        known = served.get(channel)
        if known is None:
            return
        if method == "step" and not known.has_stepped:
            known.has_stepped = True
            # There is none if the scheduler is not being recorded.
            if owner := shared.stated("mosaik-lane", known.connection):
                known.lane = ServedLane(known.name, owner, _simulator())
        if known.lane is not None and method == "stop":
            known.lane.close()
        elif known.lane is not None:
            known.lane.take_thread()
            if method == "step":
                known.lane.grant(arguments[0])

    def answering(request: Any, result: object) -> None:
        channel = request._channel()
        known = served.get(channel) if channel is not None else None
        if known is not None and known.lane is not None:
            blocks.block(known.lane, WAITS_FOR)
            known.lane.release_thread()

    probe.wrap(connection.Channel, "next_request", lambda self: self, heard)
    probe.wrap(connection.Request, "set_result", answering)
