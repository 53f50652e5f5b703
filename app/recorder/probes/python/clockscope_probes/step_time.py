"""The time of a `--step` call: from an expression, from an argument whose name leaves no doubt, or by counting."""

from __future__ import annotations

import sys
from types import FunctionType, MethodType

from . import is_the_programs
from .core.lanes import COUNTS_STEPS, Lane
from .core.stream import NO_TIME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TIMES = ("t", "time", "now")
# The time that the step is to reach, and the step's length.
TARGETS = ("until",)
LENGTHS = ("dt", "step_size")


class StepLane(Lane):
    # The time that its first step began at, and that its last one reached.
    first = NO_TIME
    reached = 0.0
    steps = 0
    is_instance = False

    def subject(self) -> object:
        return self.owner() if self.is_instance and self.owner is not None else None


def seconds(value: Any) -> float | None:
    """None for what is no time."""
    kind = type(value)
    if kind is float or kind is int:
        return value  # type: ignore[no-any-return]
    if "datetime" in sys.modules and kind is sys.modules["datetime"].timedelta:
        return float(value.total_seconds())
    is_number = kind.__module__ in ("numpy", "fractions", "decimal") and not getattr(value, "shape", ())
    return float(value) if is_number and hasattr(kind, "__float__") else None


class Signature:
    """Finds a call's arguments by their names, with no `inspect`, which is slow to import."""

    def __init__(self, original: Any) -> None:
        bound = (original.__self__,) if isinstance(original, MethodType) else ()
        # numba keeps the function that it compiled as `py_func`.
        function = getattr(original, "py_func", getattr(original, "__func__", original))
        while isinstance(getattr(function, "__wrapped__", None), FunctionType):
            function = function.__wrapped__
        code = getattr(function, "__code__", None)
        positional: tuple[str, ...] = code.co_varnames[: code.co_argcount] if code is not None else ()
        defaults = getattr(function, "__defaults__", None) or ()
        self.globals: dict[str, Any] = getattr(function, "__globals__", {})
        self.positional = positional[len(bound) :]
        self.defaults = {
            **dict(zip(reversed(positional), reversed(defaults))),
            **(getattr(function, "__kwdefaults__", None) or {}),
            **dict(zip(positional, bound)),
        }

    def all(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        return {**self.defaults, **dict(zip(self.positional, args)), **kwargs}

    def one(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if name in self.positional and (index := self.positional.index(name)) < len(args):
            return args[index]
        return kwargs[name] if name in kwargs else self.defaults.get(name)


class Timer:
    """It is made at the first call, since a signature does not show all that may be passed by name."""

    def __init__(self, signature: Signature, expression: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._signature = signature
        self.expression = compile(expression, "<--step>", "eval") if expression else None
        given = [name for name, value in signature.all(args, kwargs).items() if seconds(value) is not None]
        self._time, self._target, self._length = (
            next((name for name in names if name in given), "") for names in (TIMES, TARGETS, LENGTHS)
        )
        self.style = 0
        if expression:
            self.in_words = f"takes its time from `{expression}`, in seconds."
        elif self._time or self._target:
            self.in_words = f"takes its time from the argument `{self._target or self._time}`, in seconds."
        elif self._length:
            self.in_words = f"adds up the argument `{self._length}` for its time, in seconds."
        else:
            self.style = COUNTS_STEPS
            self.in_words = (
                "counts steps, since no argument is called t, time, now, until, dt or step_size."
                " To give its time, add @ and an expression, such as @self.now."
            )

    def evaluate(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> float:
        assert self.expression is not None
        value = eval(self.expression, self._signature.globals, self._signature.all(args, kwargs))
        time = seconds(value)
        if time is None:
            raise TypeError(f"it gives a {type(value).__name__}, and not a number")
        return time

    def span(self, lane: StepLane, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[float, float]:
        """The step's start and end. With an expression, the end is known only afterwards."""
        if self.expression is not None:
            try:
                start = self.evaluate(args, kwargs)
            except Exception as error:
                if is_the_programs(error):
                    raise
                start = NO_TIME  # What it reads may be set by the first step.
            return start, start
        if self.style == COUNTS_STEPS:
            return lane.steps, lane.steps + 1
        one = self._signature.one
        time = seconds(one(self._time, args, kwargs)) if self._time else None
        start = lane.reached if time is None else time
        if self._target and (target := seconds(one(self._target, args, kwargs))) is not None:
            return min(start, target), target
        length = seconds(one(self._length, args, kwargs)) if self._length else None
        return start, start + (length or 0)
