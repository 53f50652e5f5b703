"""Each lane's stack with its variables, for when the program is paused."""

from __future__ import annotations

import os
import sys
from types import CodeType, FrameType, MethodType
from typing import Any

from .. import CODE
from . import lanes
from .lanes import Lane
from .variables import described

LANES_TOLD = 200
FRAMES_TOLD = 30
FRAMES_WITH_VARIABLES = 5
_CO_OPTIMIZED = 1
_STANDARD_LIBRARY = os.path.dirname(os.__file__)


def is_library(file: str) -> bool:
    return "site-packages" in file or "dist-packages" in file or file.startswith((_STANDARD_LIBRARY, "<frozen", CODE))


def variables_of(frame: FrameType) -> dict[str, Any]:
    held = frame.f_locals
    variables = dict(held)
    # Before 3.13 the frame now keeps a copy of its variables, which would keep the program's objects alive. It can be
    # emptied unless a debugger or the program's own `locals()` has it too.
    code = frame.f_code
    if type(held) is dict and code.co_flags & _CO_OPTIMIZED and frame.f_trace is None and sys.getrefcount(held) <= 3:
        for name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars):
            held.pop(name, None)
    return variables


def _frame(code: CodeType, line: int, variables: dict[str, Any]) -> dict[str, object]:
    return {
        "function": getattr(code, "co_qualname", code.co_name).rpartition("<locals>.")[2],
        "file": code.co_filename,
        "line": line,
        "is_library": is_library(code.co_filename),
        "variables": described(variables),
    }


def _about_to_be_called(wrapper: FrameType) -> list[dict[str, object]]:
    """A lane that is held before a call is not yet in its function, but that and its arguments are what one wants."""
    known = variables_of(wrapper)
    function, arguments = known.get("original"), known.get("args", ())
    if type(function) is MethodType:
        arguments = (function.__self__, *arguments)
        function = function.__func__
    code = getattr(function, "__code__", None)
    if type(code) is not CodeType:
        return []
    variables = {**dict(zip(code.co_varnames[: code.co_argcount], arguments)), **known.get("kwargs", {})}
    return [_frame(code, code.co_firstlineno, {} if is_library(code.co_filename) else variables)]


def _of_lane(lane: Lane, innermost: FrameType | None) -> list[dict[str, object]]:
    stack = lane.own_frames()
    told: list[dict[str, object]] = []
    while innermost is not None:
        code = innermost.f_code
        if not code.co_filename.startswith(CODE):
            stack.append(innermost)
        elif lane.is_held and not stack and not told and code.co_name in ("wrapper", "awaiting"):
            told = _about_to_be_called(innermost)
        innermost = innermost.f_back
    shown = 0
    for frame in stack[:FRAMES_TOLD]:
        has_variables = shown < FRAMES_WITH_VARIABLES and not is_library(frame.f_code.co_filename)
        shown += has_variables
        told.append(_frame(frame.f_code, frame.f_lineno or 0, variables_of(frame) if has_variables else {}))
    subject = lane.subject()
    if subject is not None and not any(name.startswith("self.") for name, _ in _first_variables(told)):
        told.insert(0, _of_object(subject))
    return told


def _first_variables(frames: list[dict[str, Any]]) -> list[list[str]]:
    return frames[0]["variables"] if frames else []


def _of_object(subject: object) -> dict[str, object]:
    """A simulator that is in none of its methods still has its state."""
    kind = type(subject)
    file = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
    return {
        "function": kind.__name__,
        "file": file,
        "line": 0,
        "is_library": False,
        "variables": described({"self": subject}),
    }


def tell() -> None:
    """The held lanes first."""
    threads, innermost = lanes.threads(), sys._current_frames()
    everyone = sorted(list(lanes.present.values()), key=lambda lane: (not lane.is_held, lane not in threads))
    for lane in everyone[:LANES_TOLD]:
        lane.tell("frames", frames=_of_lane(lane, innermost.get(threads.get(lane, 0))))
    # Our own frame is among them, and would keep the others alive until the next collection.
    innermost.clear()
