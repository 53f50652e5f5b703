"""SimPy's resources, stores and containers: who claims what, when the claim is met, and when it is given up."""

from __future__ import annotations

import heapq
import sys
import weakref
from struct import Struct
from types import FrameType, MethodType
from typing import Any

from . import CODE
from .core.frames import variables_of
from .core.probe import Probe
from .core.stream import head, now, stream
from .core.variables import attributes_of

CLAIM, GIVE, RELEASE = 19, 20, 21
SLOT, GET, PUT = range(3)
# Of the items in a list or a dictionary, when a resource's name is looked for.
ITEMS_SEARCHED = 200

_pack_claim, _pack_id = Struct("<Qqqq").pack, Struct("<Qqq").pack


def _members(value: Any) -> list[tuple[str, Any]]:
    """An object's attributes, by their names. What is in a list or a dictionary has no name of its own."""
    kind = type(value)
    if kind in (list, tuple, dict):
        return [("", item) for item, _ in zip(value.values() if kind is dict else value, range(ITEMS_SEARCHED))]
    return list(attributes_of(value).items())


def _variable_holding(resource: object, frame: FrameType) -> str | None:
    """Among those that the function mentions: its own, the global ones, and what is up to two levels inside them."""
    mentioned = set(frame.f_code.co_names)
    level = [*variables_of(frame).items(), *(item for item in frame.f_globals.items() if item[0] in mentioned)]
    for _ in range(3):
        for name, value in level:
            if value is resource and name != "self":
                return name
        inside = ((name, own, item) for name, value in level for own, item in _members(value))
        level = [(own or name, item) for name, own, item in inside if not own or own in mentioned]
    return None


class Names:
    """No two living resources of one environment have the same one."""

    def __init__(self, env: object) -> None:
        self.env = weakref.ref(env)
        self._by_id: dict[int, str] = {}
        self._stems: dict[object, str] = {}
        self._counts: dict[str, int] = {}
        self._free: dict[str, list[int]] = {}
        # By the `id` of a reference to a resource: that reference, the resource's `id`, and its name's stem and number.
        self._watched: dict[int, tuple[object, int, str, int]] = {}
        # A callback in Python would swallow a Ctrl+C that came just then.
        self._freed: list[object] = []

    def of(self, resource: object) -> str:
        while self._freed:
            _, key, stem, number = self._watched.pop(id(self._freed.pop()))
            del self._by_id[key]
            heapq.heappush(self._free[stem], number)
        return self._by_id.get(id(resource)) or self._add(resource)

    def _add(self, resource: object) -> str:
        frame = sys._getframe(1)
        while frame.f_back is not None and (
            frame.f_code.co_filename.startswith(CODE) or frame.f_globals.get("__name__", "").startswith("simpy.")
        ):
            frame = frame.f_back
        place = frame.f_code, frame.f_lasti
        if place not in self._stems:
            self._stems[place] = _variable_holding(resource, frame) or type(resource).__name__
        stem = self._stems[place]
        free = self._free.setdefault(stem, [])
        if not free:
            self._counts[stem] = self._counts.get(stem, 0) + 1
        number = heapq.heappop(free) if free else self._counts[stem]
        watch = weakref.ref(resource, self._freed.append)
        self._watched[id(watch)] = watch, id(resource), stem, number
        name = self._by_id[id(resource)] = stem if number == 1 else f"{stem} #{number}"
        return name


def install(probe: Probe, simpy: Any) -> None:
    base, slots = simpy.resources.base, simpy.resources.resource
    # By environment, since the collector frees an earlier episode's at no particular time.
    names: dict[int, Names] = {}
    # The claims that are being made, and so may be met at once.
    new: set[int] = set()

    def claiming(event: Any, resource: Any) -> int | None:
        if isinstance(event, slots.Release):
            released(event.request)
            return None
        env = resource._env
        lane = probe.lanes.get(id(env._active_proc))
        if lane is None:
            return None
        known = names.get(id(env))
        if known is None or known.env() is not env:
            for key in [key for key, other in list(names.items()) if other.env() is None]:
                names.pop(key, None)
            known = names[id(env)] = Names(env)
        name = known.of(resource)
        kind = SLOT if isinstance(event, slots.Request) else PUT if isinstance(event, base.Put) else GET
        stream.write(_pack_claim(head(CLAIM, 4, lane.number, kind), stream.word(name), id(event), now()))
        new.add(id(event))
        return id(event)

    def claimed(key: int, _result: object) -> None:
        new.discard(key)

    def refused(key: int, _error: BaseException) -> None:
        """Such as by a queue that is full."""
        new.discard(key)
        stream.write(_pack_id(head(RELEASE, 3), key, now()))

    def is_waited_for(event: Any) -> bool:
        for callback in event.callbacks or ():
            owner = callback.__self__ if type(callback) is MethodType else None
            if isinstance(owner, simpy.events.Condition):
                # A condition's last callback is its own.
                if owner is not event and not owner.triggered and is_waited_for(owner):
                    return True
            elif not isinstance(owner, base.BaseResource):
                return True
        return False

    def met(event: Any, value: object = None) -> None:
        if not isinstance(event, slots.Release):
            is_in_vain = id(event) not in new and not is_waited_for(event)
            stream.write(_pack_id(head(GIVE, 3, 0, is_in_vain), id(event), now()))

    def released(event: object) -> None:
        stream.write(_pack_id(head(RELEASE, 3), id(event), now()))

    def cancelling(event: Any) -> None:
        if not event.triggered:
            released(event)

    def preempting(_cause: object, by: object, usage_since: object, resource: Any) -> None:
        """SimPy has just taken the slot from one of those who had it."""
        for request in holders.pop(id(resource), ()):
            if all(request is not user for user in resource.users):
                released(request)

    def may_preempt(resource: Any, event: Any) -> int:
        holders[id(resource)] = list(resource.users)
        return id(resource)

    holders: dict[int, list[object]] = {}
    for kind in (base.Put, base.Get):
        probe.wrap(kind, "__init__", claiming, claimed, refused)
        probe.wrap(kind, "succeed", met)
        probe.wrap(kind, "cancel", cancelling)
    probe.wrap(slots.PreemptiveResource, "_do_put", may_preempt, lambda key, _: holders.pop(key, None))
    probe.wrap(slots.Preempted, "__init__", preempting)
