"""The wrapper that `--step` puts around a callable, once it has been found."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Real
from types import FunctionType, MethodType

from . import note
from .core import lanes, process
from .core.lanes import Lane
from .core.probe import Probe, call_failed

# `typing` and `inspect` are slow to import.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_CO_GENERATOR = 0x20
# A number by one of these names is the step's length, not its time.
LENGTHS = {"dt", "delta", "delta_t", "delta_time", "h", "step_size", "stepsize", "timestep", "time_step"}
# And by one of these it is no time at all.
NOT_TIMES = {"action", "seed"}

_wrappers: set[object] = set()


def wrap(target: str, namespace: dict[str, Any], path: list[str]) -> bool:
    """Whether there is such a name."""
    *owners, name = path
    if not owners:
        if namespace[name] not in _wrappers:
            namespace[name] = _wrapped(Probe(target), namespace[name], name, is_method=False)
    else:
        owner = namespace[owners[0]]
        for inner in owners[1:]:
            owner = getattr(owner, inner, None)
        if not hasattr(owner, name):
            return False
        if isinstance(owner, type):
            _wrap_method(Probe(target), owner, name)
        elif getattr(owner, name) not in _wrappers:
            setattr(owner, name, _wrapped(Probe(target), getattr(owner, name), owners[-1], is_method=False))
    note("step", target=target)
    return True


def _as_defined(owner: type, name: str) -> Any:
    return next(vars(base)[name] for base in owner.__mro__ if name in vars(base))


def _wrap_method(probe: Probe, base: Any, name: str) -> None:
    """Also in each subclass that overrides it, now or later."""

    def wrap_in(owner: type) -> None:
        method = _as_defined(owner, name)
        if isinstance(method, (staticmethod, classmethod)):
            if method.__func__ not in _wrappers:
                setattr(owner, name, type(method)(_wrapped(probe, method.__func__, owner.__name__, is_method=False)))
        elif method not in _wrappers:
            setattr(owner, name, _wrapped(probe, method, name, is_method=True))
        subclass: type
        for subclass in type.__subclasses__(owner):
            wrap_in(subclass)

    def on_subclass(subclass: type, /, **keywords: object) -> None:
        if own_hook is None:
            super(base, subclass).__init_subclass__(**keywords)
        else:
            own_hook.__get__(None, subclass)(**keywords)
        if isinstance(vars(subclass).get(name), FunctionType):
            wrap_in(subclass)

    if _as_defined(base, name) not in _wrappers:
        wrap_in(base)
        own_hook = vars(base).get("__init_subclass__")
        base.__init_subclass__ = classmethod(on_subclass)


def _wrapped(probe: Probe, original: Any, name: str, *, is_method: bool) -> Callable[..., Any]:
    if isinstance(original, type) or not callable(original):
        raise TypeError("it is no function or method; name one, as in Model.step")
    if getattr(getattr(original, "__code__", None), "co_flags", 0) & _CO_GENERATOR:
        raise TypeError("it is a generator, which does its work after the call")
    undecorated = original
    while isinstance(getattr(undecorated, "__wrapped__", None), FunctionType):
        undecorated = undecorated.__wrapped__
    code = getattr(undecorated, "__code__", None)
    parameters = code.co_varnames[isinstance(original, MethodType) : code.co_argcount] if code is not None else ()
    names = dict(enumerate(parameters))

    def before(*args: Any, **kwargs: Any) -> Lane | None:
        if is_method:
            lane = probe.lanes.get(id(args[0])) or probe.add_lane(args[0], type(args[0]).__name__)
        else:
            lane = function_lane()
        for index, value in enumerate(args):
            if _is_number[type(value)] and (parameter := names.get(index)) not in NOT_TIMES:
                break
        else:
            parameter, value = _first_named_number(parameters, kwargs)
        if value is None:
            start = end = (lane.latest - lane.offset) / 1e9 + 1
        elif parameter in LENGTHS:
            start = (lane.latest - lane.offset) / 1e9
            end = start + float(value)
        else:
            start = end = float(value)
        return lane.call(start, end)

    def function_lane() -> Lane:
        """One for each caller, since threads may call it at once."""
        caller = lanes.at_work.get() or lanes.known_script_lane()
        if caller is None:
            process.begin()
            caller = lanes.script_lane()
        lane = probe.lanes.get(id(caller))
        if lane is not None:
            return lane
        # A call from within itself is part of the same step.
        return caller if caller in probe.lanes.values() else probe.add_lane(caller, name)

    wrapper = probe.wrapped(original, before, Lane.come_back, call_failed)
    _wrappers.add(wrapper)
    return wrapper


def _first_named_number(parameters: tuple[str, ...], kwargs: dict[str, Any]) -> tuple[str | None, Any]:
    for parameter in (*parameters, *kwargs) if kwargs else ():
        if parameter not in NOT_TIMES and _is_number[type(kwargs.get(parameter))]:
            return parameter, kwargs[parameter]
    return None, None


class _NumberTypes(dict[type, bool]):
    """Asking an abstract class is slow, so its answers are kept."""

    def __missing__(self, kind: type) -> bool:
        self[kind] = kind is not bool and issubclass(kind, Real)
        return self[kind]


_is_number = _NumberTypes()
