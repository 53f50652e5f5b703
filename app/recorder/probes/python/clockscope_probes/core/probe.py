"""What a probe is given: a way to wrap a function that cannot harm the program, and lanes for its objects."""

from __future__ import annotations

import os
import sys
import weakref
from _thread import get_ident
from functools import partial

from .. import hide_frame, is_the_programs
from ..stand_ins import disguised
from . import lanes, process
from .lanes import Clock, Lane
from .stream import NO_TIME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Hook = Callable[..., Any]

_CO_COROUTINE = 0x80
# A return to this time leaves a lane's time where it was.
NOT_MOVED = -sys.float_info.max


class Probe:
    def __init__(self, library: str) -> None:
        self.library = library
        self.is_on = True
        # By the `id` of the library's object, which is left as it is.
        self.lanes: dict[int, Lane] = {}
        # By whoever began it, a lane in its step or else a thread: the last episode's clock.
        self._episodes: dict[object, Clock] = {}
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self.lanes.clear)
        process.at_end.append(self._switch_off)

    def _switch_off(self) -> None:
        """Objects are freed late in a shutdown, when our own modules may have gone."""
        self.is_on = False
        for lane in self.lanes.values():
            lane.owner = lane.watch = None
        self.lanes.clear()

    def add_lane(
        self, owner: object, name: str, style: int = 0, clock: Clock | None = None, time: float = NO_TIME
    ) -> Lane:
        """A lane that leaves, at the latest, soon after `owner` is freed."""
        process.begin()
        return self.give(owner, Lane(name, style, clock, time))

    def give(self, owner: object, lane: Lane) -> Lane:
        key = id(owner)
        self.lanes[key] = lane
        try:
            # Neither callback runs any Python code, in which Ctrl+C or a signal's exception would be lost.
            lane.owner = weakref.ref(owner, partial(self.lanes.pop, key))
            lane.watch = weakref.ref(owner, partial(lanes.orphans.setdefault, lane))
        except TypeError:
            # It has slots, so we cannot tell it from the next object at its address.
            lane.rewind(is_reset=True)
        return lane

    def drop_lane(self, owner: object) -> None:
        self.drop_key(id(owner))

    def drop_key(self, key: int) -> None:
        lane = self.lanes.pop(key, None)
        if lane is None:
            return
        lane.owner = lane.watch = None
        # One that has raised stays, in case that is what ends the program.
        if not process.has_raised(lane):
            lane.leave()

    def next_clock(self, has_moved: Callable[[Clock], bool], unit: float = 1.0) -> Clock:
        """For a library whose lanes share a clock, which starts again with each replication.

        If the one before has moved, it is over and this comes after it. If not, the two are to run side by side.
        """
        process.begin()
        beginner = lanes.working() or get_ident()
        last = self._episodes.get(beginner)
        if last is not None and has_moved(last):
            for key in [key for key, lane in list(self.lanes.items()) if lane.clock is last]:
                self.drop_key(key)
        clock = self._episodes[beginner] = Clock(unit, after=last)
        return clock

    def step_aside(self, error: BaseException) -> None:
        """For what was raised in our own code. If it is the program's, it is raised again."""
        if is_the_programs(error):
            raise error
        if self.is_on:
            self.is_on = False
            process.notice(f"The {self.library} probe stepped aside, and recorded no more: {error!r}")
            for key in list(self.lanes):
                self.drop_key(key)

    def wrap(
        self, owner: object, name: str, before: Hook, after: Hook | None = None, failed: Hook | None = None
    ) -> None:
        original = getattr(owner, name)
        setattr(owner, name, disguised(self.wrapped(original, before, after, failed), original, owner, name))

    def wrapped(self, original: Hook, before: Hook, after: Hook | None = None, failed: Hook | None = None) -> Hook:
        """`before` takes the call's arguments. Unless it gives None, what it gives is passed on:
        to `after` with the result, or to `failed` with the exception.
        """

        def raised(token: object, error: BaseException) -> None:
            # Ctrl+C leaves everyone where it found them.
            if token is not None and failed is not None and not isinstance(error, KeyboardInterrupt):
                self._guarded(failed, token, error)
            hide_frame(error)

        def wrapper(*args: object, **kwargs: object) -> object:
            token = fault = None
            try:
                try:
                    token = before(*args, **kwargs) if self.is_on else None
                except Exception as error:
                    if is_the_programs(error):
                        raise
                    # The arguments may be at fault, and then the library will say so.
                    fault = error.with_traceback(None)
                result = original(*args, **kwargs)
                try:
                    if token is not None and after is not None:
                        told, token = token, None
                        after(told, result)
                    elif fault is not None:
                        self.step_aside(fault)
                except Exception as error:
                    self.step_aside(error)
            except BaseException as error:
                raised(token, error)
                raise
            return result

        async def awaiting(*args: object, **kwargs: object) -> object:
            token = None
            try:
                token = self._guarded(before, *args, **kwargs)
                result = await original(*args, **kwargs)
            except BaseException as error:
                raised(token, error)
                raise
            if token is not None and after is not None:
                self._guarded(after, token, result)
            return result

        is_async = getattr(getattr(original, "__code__", None), "co_flags", 0) & _CO_COROUTINE
        return awaiting if is_async else wrapper

    def _guarded(self, hook: Hook, /, *args: object, **kwargs: object) -> object:
        try:
            return hook(*args, **kwargs) if self.is_on else None
        except Exception as fault:
            self.step_aside(fault)
            return None


def call_failed(lane: Lane, error: BaseException) -> None:
    """The usual `failed` of a call. The caller may well go on."""
    process.raised_in(lane, error)
    lane.come_back_at(NOT_MOVED)
