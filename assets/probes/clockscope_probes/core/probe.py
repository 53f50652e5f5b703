"""What a probe is given: a way to wrap a function that cannot harm the program, and lanes for its objects."""

from __future__ import annotations

import atexit
import functools
import os
import sys
import weakref
from collections.abc import Callable

from .. import hide_frame, note
from . import lanes, process
from .lanes import Lane

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Hook = Callable[..., Any]

_CO_COROUTINE = 0x80


class Probe:
    def __init__(self, library: str) -> None:
        self.library = library
        self.is_on = True
        # By the `id` of the library's object, which is left as it is.
        self.lanes: dict[int, Lane] = {}
        self._references: dict[int, weakref.ref[object]] = {}
        # By the name that they were asked for by: each lane that may be taken up again, and those that have left.
        self._reusable: dict[Lane, str] = {}
        self._vacant: dict[str, list[Lane]] = {}
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forget)
        process.begin()
        atexit.register(self._switch_off)

    def _switch_off(self) -> None:
        """Objects are freed late in a shutdown, when our own modules may have gone."""
        self.is_on = False
        self._references.clear()

    def _forget(self) -> None:
        for table in (self.lanes, self._references, self._reusable, self._vacant):
            table.clear()

    def add_lane(self, owner: object, name: str, *, may_share: bool = True) -> Lane:
        """A lane of its own, which leaves, at the latest, when `owner` is freed."""
        process.begin()
        return self.give(owner, lanes.new_lane(name, may_share=may_share))

    def take_lane(self, owner: object, name: str) -> Lane:
        """The same, but it takes up the lane of an earlier owner of that name, and goes on from its time."""
        lane = self.find_lane(name, sys.maxsize)
        if lane.latest:
            lane.continues, lane.is_repeating = True, False
        return self.give(owner, lane)

    def find_lane(self, name: str, time: int, *, may_share: bool = True) -> Lane:
        """One that left no later than `time`, or else a new one."""
        process.begin()
        vacant = self._vacant.get(name, [])
        try:
            lane = vacant.pop(0)
            if lane.latest <= time:
                return lane
            vacant.append(lane)
        except IndexError:
            pass  # Asking first would not do, since another thread may take the last one.
        lane = lanes.new_lane(name, may_share=may_share)
        if not lane.is_shared:
            self._reusable[lane] = name
        return lane

    def give(self, owner: object, lane: Lane) -> Lane:
        key = id(owner)
        self.lanes[key] = lane.join()
        try:
            self._references[key] = weakref.ref(owner, lambda _: self.drop_key(key))
        except TypeError:
            # It has slots, so we cannot tell it from the next object at its address.
            lane.continues = True
        return lane

    def drop_lane(self, owner: object) -> None:
        self.drop_key(id(owner))

    def drop_key(self, key: int) -> None:
        self._references.pop(key, None)
        lane = self.lanes.pop(key, None)
        # One that has raised stays, in case that is what ends the program.
        if lane is None or not lane.is_open or process.has_raised(lane):
            return
        lane.leave()
        if lane in self._reusable:
            vacant = self._vacant.setdefault(self._reusable[lane], [])
            # `name` is taken up before `name #2`.
            vacant.insert(0 if lane.name == self._reusable[lane] else len(vacant), lane)

    def step_aside(self, error: Exception) -> None:
        if self.is_on:
            self.is_on = False
            note("notice", text=f"The {self.library} probe stepped aside, and recorded no more: {error!r}")
            for key in list(self.lanes):
                self.drop_key(key)

    def wrap(
        self, owner: object, name: str, before: Hook, after: Hook | None = None, failed: Hook | None = None
    ) -> None:
        setattr(owner, name, self.wrapped(getattr(owner, name), before, after, failed))

    def wrapped(self, original: Hook, before: Hook, after: Hook | None = None, failed: Hook | None = None) -> Hook:
        """`before` takes the call's arguments. Unless it gives None, what it gives is passed on:
        to `after` with the result, or to `failed` with the exception.
        """

        def raised(token: object, error: BaseException) -> None:
            hide_frame(error)
            # Ctrl+C leaves everyone where it found them.
            if token is not None and failed is not None and not isinstance(error, KeyboardInterrupt):
                try:
                    failed(token, error)
                except Exception as fault:
                    self.step_aside(fault)

        def wrapper(*args: object, **kwargs: object) -> object:
            then = after
            try:
                token = before(*args, **kwargs) if self.is_on else None
            except Exception as fault:
                # The arguments may be at fault, and then the library will say so.
                token, then = fault.with_traceback(None), self._blame_probe
            try:
                result = original(*args, **kwargs)
            except BaseException as error:
                raised(token if then is after else None, error)
                raise
            if token is not None and then is not None:
                try:
                    then(token, result)
                except Exception as fault:
                    self.step_aside(fault)
            return result

        async def awaiting(*args: object, **kwargs: object) -> object:
            token = self._guarded(before, *args, **kwargs)
            try:
                result = await original(*args, **kwargs)
            except BaseException as error:
                raised(token, error)
                raise
            if token is not None and after is not None:
                self._guarded(after, token, result)
            return result

        is_async = getattr(getattr(original, "__code__", None), "co_flags", 0) & _CO_COROUTINE
        return functools.wraps(original)(awaiting if is_async else wrapper)

    def _blame_probe(self, fault: Exception, _result: object) -> None:
        self.step_aside(fault)

    def _guarded(self, hook: Hook, /, *args: object, **kwargs: object) -> object:
        try:
            return hook(*args, **kwargs) if self.is_on else None
        except Exception as fault:
            self.step_aside(fault)
            return None


def call_failed(lane: Lane, error: BaseException) -> None:
    """The usual `failed` of a call. The caller may well go on."""
    process.raised_in(lane, error)
    lane.come_back_at(None)
