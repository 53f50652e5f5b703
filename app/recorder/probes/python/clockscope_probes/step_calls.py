"""The wrapper that `--step` puts around a callable, once it has been found."""

from __future__ import annotations

from types import CodeType, FrameType, FunctionType

from . import is_the_programs, on_import
from .core import lanes, process
from .core.probe import Probe, call_failed
from .core.stream import NO_TIME
from .stand_ins import disguised
from .step_time import Signature, StepLane, Timer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .step import Target

    Call = tuple[StepLane, tuple[Any, ...], dict[str, Any]]

_CO_GENERATOR = 0x20
_CO_COROUTINE = 0x80

# Each wrapper with what it wraps, by the wrapper's `id`. Comparing the program's callables might run its code.
_wrappers: dict[int, tuple[object, object]] = {}
_steppers: dict[CodeType, Stepper] = {}


def wrap(target: Target, namespace: dict[str, Any]) -> bool:
    """Whether there is such a name."""
    *owners, name = target.path
    if not owners:
        if id(namespace[name]) not in _wrappers:
            module = __import__("sys").modules.get(namespace.get("__name__"))
            namespace[name] = Stepper(target, Probe(target.text), namespace[name], name).wrapper(module, name)
    else:
        owner = namespace[owners[0]]
        for inner in owners[1:]:
            owner = getattr(owner, inner, None)
        if not hasattr(owner, name):
            return False
        if isinstance(owner, type):
            _wrap_method(target, owner, name)
        elif id(getattr(owner, name)) not in _wrappers:
            stepper = Stepper(target, Probe(target.text), getattr(owner, name), owners[-1])
            setattr(owner, name, stepper.wrapper(owner, name))
    target.tell()
    return True


def _as_defined(owner: type, name: str) -> Any:
    return next(vars(base)[name] for base in owner.__mro__ if name in vars(base))


def _wrap_method(target: Target, base: Any, name: str) -> None:
    """Also in each subclass that overrides it, now or later."""
    probe = Probe(target.text)

    def wrap_in(owner: type) -> None:
        method = _as_defined(owner, name)
        if isinstance(method, (staticmethod, classmethod)):
            if id(method.__func__) not in _wrappers:
                wrapper = Stepper(target, probe, method.__func__, owner.__name__).wrapper(owner, name)
                setattr(owner, name, type(method)(wrapper))
        elif id(method) not in _wrappers:
            # One that does not bind is given no instance.
            lane_name = None if hasattr(type(method), "__get__") else owner.__name__
            setattr(owner, name, Stepper(target, probe, method, lane_name).wrapper(owner, name))
        subclass: type
        for subclass in type.__subclasses__(owner):
            wrap_in(subclass)

    def on_subclass(subclass: type, /, **keywords: object) -> None:
        if own_hook is None:
            super(base, subclass).__init_subclass__(**keywords)
        else:
            own_hook.__get__(None, subclass)(**keywords)
        if isinstance(vars(subclass).get(name), FunctionType):
            try:
                wrap_in(subclass)
            except TypeError as error:
                process.notice(f"{subclass.__name__}.{name} is not recorded: {error}.")

    if id(_as_defined(base, name)) not in _wrappers:
        wrap_in(base)
        own_hook = vars(base).get("__init_subclass__")
        base.__init_subclass__ = classmethod(on_subclass)


class Stepper:
    """Makes steps of the calls of one function. With no `name` it is a method, and each instance has a lane."""

    def __init__(self, target: Target, probe: Probe, original: Any, name: str | None) -> None:
        if isinstance(original, type) or not callable(original):
            raise TypeError("it is no function or method; name one, as in Model.step")
        code = getattr(original, "__code__", None)
        if getattr(code, "co_flags", 0) & _CO_GENERATOR:
            raise TypeError("it is a generator, which does its work after the call")
        if target.time:
            compile(target.time, "<--step>", "eval")
        self._target, self._probe, self._original, self._name = target, probe, original, name
        self._signature = Signature(original)
        self._timer: Timer | None = None
        if isinstance(code, CodeType):
            _steppers[code] = self

    def wrapper(self, owner: object, name: str) -> Any:
        def failed(call: Call, error: BaseException) -> None:
            call_failed(call[0], error)

        wrapper = disguised(
            self._probe.wrapped(self._original, self.before, self.after, failed), self._original, owner, name
        )
        if not _wrappers:
            on_import("numba.core.dispatcher", _let_numba_see_through)
        _wrappers[id(wrapper)] = wrapper, self._original
        return wrapper

    def before(self, /, *args: Any, **kwargs: Any) -> Call | None:
        timer = self._timer
        if timer is None:
            timer = self._timer = Timer(self._signature, self._target.time, args, kwargs)
            self._target.tell(time=timer.in_words)
        lane: Any = self._probe.lanes.get(id(args[0])) if self._name is None else self._function_lane(timer)
        if lane is None:
            lane = self._new_lane(args[0], type(args[0]).__name__, timer)
            lane.is_instance = True
        if lane.caller is not None:
            return None
        start, end = timer.span(lane, args, kwargs)
        if not lane.steps:
            lane.first = start
        elif start <= lane.first < lane.reached and start < lane.reached and lane.steps > 1:
            lane.rewind(is_reset=True)
        lane.steps, lane.reached = lane.steps + 1, end
        return (lane, args, kwargs) if lane.call(start, end) else None

    def after(self, call: Call, _result: object = None) -> None:
        lane, args, kwargs = call
        reached = NO_TIME
        if self._timer is not None and self._timer.expression is not None:
            try:
                reached = lane.reached = self._timer.evaluate(args, kwargs)
            except Exception as error:
                if is_the_programs(error):
                    raise
                self._target.tell(problem=f"its time cannot be told: {error!r}")
                self._probe.is_on = False
        lane.come_back_at(reached)

    def _new_lane(self, owner: object, name: str, timer: Timer) -> StepLane:
        process.begin()
        lane = StepLane(name, timer.style)
        self._probe.give(owner, lane)
        return lane

    def _function_lane(self, timer: Timer) -> Any:
        """One for each caller, since threads may call it at once."""
        caller = lanes.working() or lanes.known_script_lane()
        if caller is None:
            return self._first_function_lane(timer)
        lane = self._probe.lanes.get(id(caller))
        if lane is not None:
            return lane
        # A call from within itself is part of the same step.
        return caller if caller in self._probe.lanes.values() else self._new_lane(caller, self._name or "", timer)

    def _first_function_lane(self, timer: Timer) -> Any:
        """It joins before the script's lane does, since the first lane says whether the trace counts steps."""
        process.begin()
        lane = StepLane(self._name or "", timer.style)
        caller = lanes.script_lane()
        # Threads that act for the script share its lane.
        known = self._probe.lanes.get(id(caller))
        if known is not None:
            lane.leave()
        return known or self._probe.give(caller, lane)


def join_call(frame: FrameType) -> Callable[[], None] | None:
    """For a call that has begun with no wrapper. If it is a step, gives what ends it."""
    code = frame.f_code
    stepper = _steppers.get(code)
    if stepper is None or code.co_flags & _CO_COROUTINE:
        return None
    given = frame.f_locals
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    args = [given[name] for name in names[: code.co_argcount]]
    call = stepper.before(*args, **{name: given[name] for name in names[code.co_argcount :]})
    return None if call is None else lambda: stepper.after(call)


def _let_numba_see_through(module: Any) -> None:
    """numba compiles a function's own bytecode, so it must be given the program's and not our wrapper's."""
    original = module.Dispatcher.__init__

    def __init__(self: object, py_func: object, *args: object, **kwargs: object) -> None:
        original(self, _wrappers.get(id(py_func), (py_func, py_func))[1], *args, **kwargs)

    module.Dispatcher.__init__ = disguised(__init__, original, module.Dispatcher, "__init__")
