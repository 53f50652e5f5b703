"""`--step MODULE:CALLABLE`: finds the callable as soon as it has been defined.

A script may define a function and call it at once, so its lines are followed until the name is there. Where a debugger
or a coverage tool follows them already, its calls are followed instead.
"""

from __future__ import annotations

import os
import sys
from types import FrameType, ModuleType

from . import on_import

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Each of these may run a script at any time.
RUNNERS = ("bdb", "cProfile", "coverage", "profile", "trace")


class Target:
    def __init__(self, text: str) -> None:
        self.text = text
        named, _, self.time = text.partition("@")
        self.module, _, path = named.partition(":")
        self.path = path.split(".")

    def is_in(self, namespace: dict[str, Any]) -> bool:
        """The main script goes by its file's name too."""
        name = namespace.get("__name__")
        if name not in ("__main__", "__mp_main__"):
            return name == self.module
        file = os.path.splitext(namespace.get("__file__") or "")[0].replace(os.sep, ".")
        return self.module == "__main__" or f".{file}".endswith(f".{self.module}")

    def tell(self, **fields: object) -> None:
        from .core import process, stream

        if process.begin():
            stream.stream.tell("step", target=self.text, **fields)

    def try_to_wrap(self, namespace: dict[str, Any]) -> bool:
        """Whether the name has been defined yet."""
        if self.path[0] not in namespace:
            return False
        try:
            from .step_calls import wrap

            return wrap(self, namespace)
        except ImportError:
            return True  # Our own files have been removed.
        except Exception as error:
            self.tell(problem=f"it cannot be wrapped: {error}")
            return True

    def last_try(self, namespace: dict[str, Any]) -> None:
        if not self.try_to_wrap(namespace):
            owner = namespace.get(self.path[0]) if len(self.path) > 1 else None
            known = list(namespace) if owner is None else [f"{self.path[0]}.{name}" for name in dir(owner)]
            self.tell(known=[name for name in known if "__" not in name])


class Search:
    def __init__(self, targets: list[Target]) -> None:
        self._targets = targets
        # The modules that are running, and have yet to define these.
        self._waiting: dict[FrameType, list[Target]] = {}
        # The modules that are about to run.
        self._expected: set[str] = set()
        self._hears_exec = False
        # A step that had begun before its function could be wrapped, and what ends it.
        self._unwrapped: tuple[FrameType, Any] | None = None

    def follow(self, module: str | None) -> None:
        if module is not None:
            self._expected.add(module)
        # A debugger turns its own tracing on and off, and would take ours with it.
        if (sys.gettrace() is None and "bdb" not in sys.modules) or sys.gettrace() == self._on_call:
            sys.settrace(self._on_call)
        elif sys.getprofile() is None:
            sys.setprofile(self._on_profile)
        elif sys.gettrace() is None:
            sys.settrace(self._on_call)

    def follow_every_script(self, _module: object = None) -> None:
        """The hook stays for good and slows `id`, so a program that runs no scripts is spared it."""
        if not self._hears_exec:
            self._hears_exec = True
            sys.addaudithook(lambda event, _arguments: self.follow(None) if event == "exec" else None)

    def _stop_if_done(self) -> None:
        if not self._waiting and not self._expected and self._unwrapped is None:
            if sys.gettrace() == self._on_call:
                sys.settrace(None)
            if sys.getprofile() == self._on_profile:
                sys.setprofile(None)

    def _begins(self, frame: FrameType) -> bool:
        """Whether a module with a target in it begins in this frame."""
        is_a_file = frame.f_code.co_name == "<module>" and frame.f_code.co_filename != "<string>"
        if is_a_file or frame.f_back is None:
            self._expected.discard(frame.f_globals.get("__name__", ""))
            if wanted := [target for target in self._targets if target.is_in(frame.f_globals)]:
                self._waiting[frame] = wanted
        return frame in self._waiting

    def _look(self, module: FrameType, *, has_ended: bool) -> None:
        wanted = self._waiting.pop(module, [])
        if has_ended:
            for target in wanted:
                target.last_try(module.f_globals)
        elif wanted := [target for target in wanted if not target.try_to_wrap(module.f_globals)]:
            self._waiting[module] = wanted

    def _on_call(self, frame: FrameType, _event: str, _argument: object) -> Any:
        if self._begins(frame):
            return self._on_line
        self._stop_if_done()
        return None

    def _on_line(self, frame: FrameType, event: str, _argument: object) -> Any:
        self._look(frame, has_ended=event == "return")
        if frame in self._waiting:
            return self._on_line
        frame.f_trace = None
        self._stop_if_done()
        return None

    def _on_profile(self, frame: FrameType, event: str, _argument: object) -> None:
        if event == "call":
            self._begins(frame)
        elif event == "return" and self._unwrapped is not None and frame is self._unwrapped[0]:
            end, self._unwrapped = self._unwrapped[1], None
            end()
        waiting = sum(map(len, self._waiting.values()))
        for module in list(self._waiting):
            self._look(module, has_ended=event == "return" and frame is module)
        if event == "call" and sum(map(len, self._waiting.values())) < waiting:
            from .step_calls import join_call

            if (end := join_call(frame)) is not None:
                self._unwrapped = frame, end
        # An `exec` of `<string>` may be a debugger's, which runs the script from there.
        if event == "return" or (event == "call" and frame.f_code.co_filename != "<string>"):
            self._stop_if_done()

    def imported(self, module: ModuleType) -> None:
        """An extension module has no lines to follow."""
        self._expected.discard(module.__name__)
        self._stop_if_done()
        for target in self._targets:
            if target.module == module.__name__:
                target.last_try(vars(module))


def look_for(texts: list[str]) -> None:
    targets = [Target(text) for text in texts]
    search = Search(targets)
    for module in {target.module for target in targets} - {"__main__"}:
        on_import(module, search.imported, before=search.follow)
    if sys.argv[0] in ("-c", "-m"):
        search.follow_every_script()
    else:
        search.follow("__main__")
        for runner in RUNNERS:
            on_import(runner, search.follow_every_script)
