"""Wraps a simulation library when the program imports it. Every Python process pays for this file, so it is light."""

from __future__ import annotations

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

# A module, and the file here whose `install(probe, module)` wraps it once it has run.
PROBES = {
    "fmpy.fmi1": "fmpy",
    "fmpy.fmi2": "fmpy",
    "fmpy.fmi3": "fmpy",
    "fmpy.simulation": "fmpy_solvers",
    "fmpy.sundials": "fmpy_solvers",
    "helics.capi": "helics",
    "libsumo": "libsumo",
    "mosaik.scheduler": "mosaik",
    "mosaik_api_v3.connection": "mosaik_api",
    "mujoco": "mujoco",
    "pyactr.simulation": "pyactr",
    "simpy": "simpy",
    "traci.connection": "traci",
}

# Where this code is, by which its frames are known.
CODE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
# Shared with the recorder and with the command's other processes.
FOLDER = os.environ.get("CLOCKSCOPE_RECORDER", "")
# Taken before the program runs, since it may replace them with clocks that are frozen or shifted.
real_time: dict[str, Any] = dict(vars(time))

_after_import: dict[str, list[Callable[[ModuleType], None]]] = {}
_before_import: dict[str, Callable[[str], None]] = {}


def is_recorder_there() -> bool:
    # `os.path.exists` would swallow the `TimeoutError` of an alarm's handler, which is an `OSError`.
    return bool(FOLDER) and os.access(os.path.join(FOLDER, "alive"), os.F_OK)


def start() -> None:
    if _after_import or not is_recorder_there():
        return
    from . import children, endings

    for name in PROBES:
        _after_import[name] = [_install]
    sys.meta_path.insert(0, _Finder())
    leave_word(f"reached-{os.getpid()}")
    children.watch()
    endings.watch()
    targets = os.environ.get("CLOCKSCOPE_STEP", "").splitlines()
    if targets:
        from . import step

        step.look_for(targets)
        watch_pipes()


def on_import(name: str, action: Callable[[ModuleType], None], *, before: Callable[[str], None] | None = None) -> None:
    if before is not None:
        _before_import[name] = before
    _after_import.setdefault(name, []).append(action)
    if name in sys.modules:
        action(sys.modules[name])


def leave_word(name: str) -> None:
    """Tells the recorder something by a file's name, which needs no stream."""
    try:
        open(os.path.join(FOLDER, "ready", name), "wb").close()
    except OSError as error:
        # The recorder has gone, or the disk is full; the program must not care.
        if is_the_programs(error):
            raise


def hide_frame(error: BaseException) -> None:
    """Takes the frame that has just caught `error` out of its traceback, with those of ours that follow it."""
    entry = error.__traceback__
    while entry is not None and entry.tb_frame.f_code.co_filename.startswith(CODE):
        entry = entry.tb_next
    BaseException.with_traceback(error, entry)


def is_the_programs(error: BaseException) -> bool:
    """Whether it only passed through our code: Ctrl+C does, and so does what a signal's handler raises."""
    entry, given = error.__traceback__, []
    while entry is not None:
        if not entry.tb_frame.f_code.co_filename.startswith(CODE):
            given += list(entry.tb_frame.f_locals.values())
        entry = entry.tb_next
    # A handler is given the frame that it interrupted, as one argument or among `*args`.
    given += [item for value in given if type(value) is tuple for item in value]
    return not isinstance(error, Exception) or any(type(value) is type(sys._getframe()) for value in given)


def _install(module: ModuleType) -> None:
    from .core import process
    from .core.probe import Probe

    library = PROBES[module.__name__]
    try:
        if process.begin():
            __import__(f"{__name__}.{library}", fromlist=["install"]).install(Probe(library), module)
            watch_pipes()
    except Exception as error:
        if is_the_programs(error):
            raise
        process.notice(f"The {library} probe stepped aside, since it does not know this version: {error!r}")


def watch_pipes() -> None:
    """Only a process that has to do with a simulation pays for this."""
    for name in {"multiprocessing.connection", "multiprocessing.queues"} - _after_import.keys():
        on_import(name, lambda it: __import__(f"{__name__}.pipes", fromlist=["*"]).install(it))


class _Finder:
    """Lets the other finders find a module, and acts once it has run."""

    def __init__(self) -> None:
        self._finding: set[str] = set()

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        # Another hook of this kind may be asking us in turn.
        if name not in _after_import or name in self._finding:
            return None
        self._finding.add(name)
        try:
            for finder in sys.meta_path:
                spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
                if spec is not None:
                    if hasattr(spec.loader, "exec_module"):
                        spec.loader = _Loader(spec)  # type: ignore[assignment]
                    return spec
            return None
        finally:
            self._finding.discard(name)


class _Loader:
    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._loader
        if self._spec.name in _before_import:
            _before_import[self._spec.name](self._spec.name)
        try:
            self._loader.exec_module(module)
        except BaseException as error:
            hide_frame(error)
            raise
        for action in _after_import[self._spec.name]:
            try:
                action(module)
            except Exception as error:
                # Our own files may have been removed. The program gets its module all the same.
                if is_the_programs(error):
                    raise
