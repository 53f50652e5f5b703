"""A variable's value as a short text, made without running any of the program's code.

So no `repr`, `len` or property is called on anything but Python's and numpy's own types.
"""

from __future__ import annotations

import sys
from collections import deque
from types import BuiltinFunctionType, FunctionType, GetSetDescriptorType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

TEXT_LENGTH = 80
ITEMS_SHOWN = 6
VARIABLES_SHOWN = 60

_PLAIN = (type(None), bool, int, float, complex, range)
_CONTAINERS = (list, tuple, set, frozenset, dict, deque)
# A module's own definitions are no state.
_DEFINITIONS = (ModuleType, FunctionType, BuiltinFunctionType, MethodType, type)


def _class_attribute(kind: type, name: str) -> Any:
    """Past any metaclass."""
    return type.__dict__[name].__get__(kind)


def _is_one_of(kind: type, kinds: tuple[type, ...]) -> bool:
    return any(kind is known for known in kinds)


def text_of(value: Any, *, is_item: bool = False) -> str:
    kind = type(value)
    name, bases = str(_class_attribute(kind, "__name__")), _class_attribute(kind, "__mro__")
    if kind is int and value.bit_length() > 256:
        return f"int of {value.bit_length()} bits"
    if _is_one_of(kind, _PLAIN):
        return repr(value)
    if kind is str or kind is bytes:
        return repr(value) if len(value) <= TEXT_LENGTH else f"{name} of {len(value)}"
    numpy = sys.modules.get("numpy")
    if numpy is not None and _class_attribute(kind, "__module__") == "numpy":
        if isinstance(value, (numpy.number, numpy.bool_)):
            return str(value)
        if kind is numpy.ndarray:
            is_short = value.size <= ITEMS_SHOWN and value.dtype.kind in "biuf"
            return str(value.tolist()) if is_short else f"array of {' by '.join(map(str, value.shape))}"
    for container in _CONTAINERS:
        if any(base is container for base in bases):
            length = container.__len__(value)
            if is_item or length > ITEMS_SHOWN or not _is_one_of(kind, (list, tuple, dict)):
                return f"{name} of {length}"
            return _items(value)
    if "enum" in sys.modules and any(base is sys.modules["enum"].Enum for base in bases):
        return f"{name}.{attributes_of(value).get('_name_')}"
    return name


def _items(container: Any) -> str:
    if type(container) is dict:
        pairs = (
            f"{text_of(key, is_item=True)}: {text_of(item, is_item=True)}" for key, item in list(container.items())
        )
        return "{" + ", ".join(pairs) + "}"
    items = ", ".join(text_of(item, is_item=True) for item in list(container))
    return f"[{items}]" if type(container) is list else f"({items})"


def attributes_of(value: object) -> dict[str, Any]:
    """Those that are stored in it, and none that is worked out."""
    found: dict[str, Any] = {}
    for kind in reversed(_class_attribute(type(value), "__mro__")):
        for name, member in list(_class_attribute(kind, "__dict__").items()):
            try:
                if name == "__dict__" and type(member) is GetSetDescriptorType:
                    found.update(member.__get__(value))
                elif type(member) is MemberDescriptorType and not name.startswith("__"):
                    found[name] = member.__get__(value)
            except (AttributeError, TypeError):
                pass  # A slot that has no value yet.
    return found


def described(variables: dict[str, Any]) -> list[list[str]]:
    """Each name with its value's text. `self` is shown by its attributes."""
    named = [(name, value) for name, value in list(variables.items()) if type(name) is str and name != "self"]
    if "self" in variables:
        named += [
            (f"self.{name}", value) for name, value in attributes_of(variables["self"]).items() if type(name) is str
        ]
    state = [
        (name, value)
        for name, value in named
        if not name.startswith("__")
        and not any(_is_one_of(base, _DEFINITIONS) for base in _class_attribute(type(value), "__mro__"))
    ]
    return [[name, text_of(value)] for name, value in state[:VARIABLES_SHOWN]]
