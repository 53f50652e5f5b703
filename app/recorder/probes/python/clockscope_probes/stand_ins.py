"""Puts a wrapper in the place of a function, so that the program cannot tell.

A plain function would not do for a builtin or a compiled one: in a class it would become a method, `pickle` would not
find it, and it would lack the attributes by which numba, for one, knows its own.
"""

from __future__ import annotations

from . import hide_frame, is_the_programs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_FunctionType = type(hide_frame)
_BuiltinType = type(len)


def disguised(wrapper: Callable[..., Any], original: Any, owner: object, name: str) -> Any:
    """`wrapper`, made to look like `original`, which `owner` has under that name."""
    if type(original) is _FunctionType:
        for attribute in ("__module__", "__name__", "__qualname__", "__doc__", "__defaults__", "__kwdefaults__"):
            setattr(wrapper, attribute, getattr(original, attribute))
        wrapper.__dict__.update(original.__dict__, __wrapped__=original)
        return wrapper

    def reduce(_self: object, _protocol: int) -> object:
        if isinstance(original, _BuiltinType) and isinstance(owner, type(__import__("sys"))):
            return name
        return __import__("operator").getitem, ([original], 0)

    def bind(self: object, instance: object, kind: type | None = None) -> object:
        return self if instance is None else __import__("types").MethodType(self, instance)

    members = {
        "__slots__": ("__weakref__",),
        "__call__": staticmethod(wrapper),
        "__class__": property(lambda _: type(original)),
        "__doc__": getattr(original, "__doc__", None),
        "__module__": getattr(owner, "__name__", None),
        "__getattr__": lambda _, attribute: getattr(original, attribute),
        "__setattr__": lambda _, attribute, value: setattr(original, attribute, value),
        "__repr__": lambda _: repr(original),
        "__reduce_ex__": reduce,
    }
    if hasattr(type(original), "__get__"):
        members["__get__"] = bind
    # Such as a CUDA kernel's `kernel[blocks, threads]`.
    if hasattr(type(original), "__getitem__"):
        members["__getitem__"] = lambda _, key: original[key]
    return type(type(original).__name__, (), members)()


def watch_calls(
    owner: object,
    name: str,
    before: Callable[..., None] | None = None,
    after: Callable[[Any], None] | None = None,
) -> None:
    """`before` is given the arguments, and `after` the result or the exception. Neither can change the call."""
    original = getattr(owner, name)

    def tell(hook: Callable[..., None] | None, /, *args: object, **kwargs: object) -> None:
        try:
            if hook is not None:
                hook(*args, **kwargs)
        except Exception as error:
            # Less is known, which is no reason to change what the program does.
            if is_the_programs(error):
                raise

    def watched(*args: object, **kwargs: object) -> object:
        tell(before, *args, **kwargs)
        try:
            result = original(*args, **kwargs)
        except BaseException as error:
            hide_frame(error)
            tell(after, error)
            raise
        tell(after, result)
        return result

    setattr(owner, name, disguised(watched, original, owner, name))
