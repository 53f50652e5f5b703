"""`--step MODULE:CALLABLE`: any function or method as a simulator that works inside the call."""

from __future__ import annotations

import os
import sys
from types import FrameType, ModuleType

from . import note, on_import

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Target:
    def __init__(self, text: str) -> None:
        self.text = text
        self.module, _, path = text.partition(":")
        self.path = path.split(".")

    def is_in(self, namespace: dict[str, Any]) -> bool:
        """The main script goes by its file's name too."""
        name = namespace.get("__name__")
        if name not in ("__main__", "__mp_main__"):
            return name == self.module
        file = os.path.splitext(namespace.get("__file__") or "")[0].replace(os.sep, ".")
        return self.module == "__main__" or f".{file}".endswith(f".{self.module}")

    def try_to_wrap(self, namespace: dict[str, Any]) -> bool:
        """Whether the name has been defined yet."""
        if self.path[0] not in namespace:
            return False
        try:
            from .step_calls import wrap

            return wrap(self.text, namespace, self.path)
        except OSError as error:
            note("step", target=self.text)
            note("lost", pid=os.getpid(), why=error.strerror)
            return True
        except Exception as error:
            note("step", target=self.text, problem=f"it cannot be wrapped: {error}")
            return True

    def last_try(self, namespace: dict[str, Any]) -> None:
        if not self.try_to_wrap(namespace):
            owner = namespace.get(self.path[0]) if len(self.path) > 1 else None
            known = list(namespace) if owner is None else [f"{self.path[0]}.{name}" for name in dir(owner)]
            note("step", target=self.text, known=[name for name in known if "__" not in name])


def look_for(texts: list[str]) -> None:
    """A script may define a function and call it at once, so its lines are followed until the name is there."""
    targets = [Target(text) for text in texts]
    waiting: dict[FrameType, list[Target]] = {}
    # The modules that are about to run.
    expected: set[str] = set()

    def follow(module: str | None) -> None:
        """A debugger may be following the lines already."""
        if sys.gettrace() is None or sys.gettrace() is on_call:
            if module is not None:
                expected.add(module)
            sys.settrace(on_call)

    def stop_if_done() -> None:
        if not waiting and not expected and sys.gettrace() is on_call:
            sys.settrace(None)

    def on_audit(event: str, _arguments: object) -> None:
        if event == "exec":
            follow(None)

    def on_call(frame: FrameType, _event: str, _argument: object) -> Any:
        is_a_file = frame.f_code.co_name == "<module>" and frame.f_code.co_filename != "<string>"
        if is_a_file or frame.f_back is None:
            expected.discard(frame.f_globals.get("__name__", ""))
            wanted = [target for target in targets if target.is_in(frame.f_globals)]
            if wanted:
                waiting[frame] = wanted
                return on_line
        stop_if_done()
        return None

    def on_line(frame: FrameType, event: str, _argument: object) -> Any:
        wanted = waiting.pop(frame, [])
        if event == "return":
            for target in wanted:
                target.last_try(frame.f_globals)
        elif wanted := [target for target in wanted if not target.try_to_wrap(frame.f_globals)]:
            waiting[frame] = wanted
            return on_line
        frame.f_trace = None
        stop_if_done()
        return None

    def imported(module: ModuleType) -> None:
        """An extension module has no lines to follow."""
        expected.discard(module.__name__)
        stop_if_done()
        for target in targets:
            if target.module == module.__name__:
                target.last_try(vars(module))

    for module in {target.module for target in targets} - {"__main__"}:
        on_import(module, imported, before=follow)
    if sys.argv[0] in ("-c", "-m"):
        # These may run a script at any time. The hook stays for good and slows `id`, so others are spared it.
        sys.addaudithook(on_audit)
    else:
        follow("__main__")
