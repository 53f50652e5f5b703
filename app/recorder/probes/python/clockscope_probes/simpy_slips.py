"""Two slips that SimPy lets pass in silence: a timeout that is not yielded, and a run that is given no end."""

from __future__ import annotations

import os
import sys
from opcode import opmap
from types import FrameType
from typing import Any

from . import CODE
from .core.probe import Probe
from .core.stream import stream

# After so many timeouts the rest are left alone, and cost nothing.
TIMEOUTS_LOOKED_AT = 2000
_CO_GENERATOR = 0x20


def _drops_result(frame: FrameType) -> bool:
    """Whether the call that is under way is a statement of its own.

    This runs inside the program's step, where `dis` would take long enough to be shown as that step's own time.
    """
    # An instruction is two bytes, and the caches that may follow it are zeros.
    later = frame.f_code.co_code[frame.f_lasti + 2 :: 2]
    return next((operation for operation in later if operation), None) == opmap["POP_TOP"]


def install(probe: Probe, simpy: Any) -> None:
    timeout = simpy.events.Timeout
    plain, left = timeout.__init__, TIMEOUTS_LOOKED_AT
    places: set[object] = set()
    is_endless = False

    def timing_out(_event: object, env: Any, *_args: object, **_kwargs: object) -> None:
        nonlocal left
        left -= 1
        # The program may have wrapped it in its turn.
        if left == 0 and timeout.__init__ is wrapped:
            timeout.__init__ = plain
        frame = sys._getframe()
        while frame.f_back is not None and frame.f_code.co_filename.startswith(CODE):
            frame = frame.f_back
        if (place := (frame.f_code, frame.f_lasti)) in places or not frame.f_code.co_flags & _CO_GENERATOR:
            return
        places.add(place)
        lane = probe.lanes.get(id(env._active_proc))
        if lane is not None and _drops_result(frame):
            where = f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}"
            lane.tell("option", name="dropped timeout", value=where)

    def set_endless(is_so: bool) -> None:
        nonlocal is_endless
        if is_endless != is_so:
            is_endless = is_so
            stream.tell("option", name="endless", value=str(int(is_endless)))

    def running(env: object, until: object = None) -> object:
        set_endless(until is None)
        return env

    def returned(_env: object, _result: object) -> None:
        """The run has ended by itself, so a later Ctrl+C does not cut it off."""
        set_endless(False)

    probe.wrap(timeout, "__init__", timing_out)
    wrapped = timeout.__init__
    probe.wrap(simpy.core.Environment, "run", running, returned)
