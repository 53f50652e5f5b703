"""What the parts of the HELICS probe know of a federate, and how they ask HELICS about it."""

from __future__ import annotations

import json
from typing import Any

from .core.probe import Probe

# HELICS grants a time from here on to say that nothing more will come.
END_OF_TIME = 9e9
# A federate's lane ends when it is granted the end of time. If it asks and is granted that this many times, it is
# probably in an endless loop, and gets its lane back so that the loop is seen.
ENDLESS_LOOP_GRANTS = 100


class Federate:
    def __init__(self, probe: Probe, capi: Any, handle: object) -> None:
        self.lib, self.ffi, self.handle = capi.lib, capi.ffi, handle
        self.name = self.text(self.lib.helicsFederateGetName(handle))
        self.lane = probe.add_lane(self, self.name)
        # The root broker's name, which sets it apart from the federates of other federations.
        self.federation = ""
        self.time = 0.0
        self.time_before_the_end = 0.0
        self.end_of_time_grants = 0
        self.is_waiting = False
        self.is_executing = False
        self.is_called_back = False
        # It has made an asynchronous request, for this time or for none, and works on until it asks for the answer.
        self.has_asked_ahead = False
        self.asked: float | None = None
        # By an input's name and target: the publications that it reads.
        self.sources: dict[tuple[str, str], list[str]] = {}

    def text(self, pointer: object) -> str:
        return str(self.ffi.string(pointer).decode(errors="replace"))

    def get(self, what: str, *args: object) -> Any:
        """`what` follows `helicsFederateGet`. Errors are ignored."""
        return getattr(self.lib, f"helicsFederateGet{what}")(self.handle, *args, self.ffi.NULL)

    def interfaces(self, kind: str) -> list[object]:
        count = getattr(self.lib, f"helicsFederateGet{kind}Count")(self.handle)
        return [self.get(f"{kind}ByIndex", index) for index in range(count)]

    def data_flow(self) -> Any:
        """A core that has the federate's name answers in its place, and for all its federates."""
        graph = self.ask("data_flow_graph", dict)
        own = (one for one in graph.get("federates", []) if one.get("attributes", one).get("name") == self.name)
        return next(own, graph)

    def ask(self, question: str, kind: type, whom: str | None = None) -> Any:
        """Its own core answers what is asked of itself. The answer is of that kind, and empty if there is none."""
        query = self.lib.helicsCreateQuery((whom or self.name).encode(), question.encode())
        try:
            answer = json.loads(self.text(self.lib.helicsQueryExecute(query, self.handle, self.ffi.NULL)))
        except json.JSONDecodeError:
            answer = None
        finally:
            self.lib.helicsQueryFree(query)
        return answer if isinstance(answer, kind) else kind()
