"""Wraps a simulation library when the program imports it. Every Python process pays for this file, so it is light."""

from __future__ import annotations

import os
import sys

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

# Shared with the recorder and with the command's other processes.
FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))

_on_import: dict[str, list[Callable[[ModuleType], None]]] = {}
_before_import: dict[str, Callable[[str], None]] = {}


def start() -> None:
    if _on_import:
        return
    for name in PROBES:
        _on_import[name] = [_install]
    sys.meta_path.insert(0, _Finder())
    _note_how_children_end()
    targets = os.environ.get("CLOCKSCOPE_STEP", "").split()
    if targets:
        from . import step

        step.look_for(targets)


def on_import(name: str, action: Callable[[ModuleType], None], *, before: Callable[[str], None]) -> None:
    _before_import[name] = before
    _on_import.setdefault(name, []).append(action)
    if name in sys.modules:
        action(sys.modules[name])


def note(kind: str, **fields: object) -> None:
    """Tells the recorder something rare, also from a process that has no stream."""
    from .core.text import as_json

    try:
        with open(os.path.join(FOLDER, "notes"), "ab", buffering=0) as notes:
            notes.write(as_json({"is": kind, **fields}) + b"\n")
    except OSError:
        pass  # The recorder has gone, or the disk is full; the program must not care.


def hide_frame(error: BaseException) -> None:
    """Takes the frame that has just caught `error` out of its traceback."""
    if error.__traceback__ is not None:
        BaseException.with_traceback(error, error.__traceback__.tb_next)


def _install(module: ModuleType) -> None:
    library = PROBES[module.__name__]
    try:
        from .core.probe import Probe

        __import__(f"{__name__}.{library}", fromlist=["install"]).install(Probe(library), module)
    except OSError as error:
        note("lost", pid=os.getpid(), why=error.strerror)
    except Exception as error:
        note("notice", text=f"The {library} probe stepped aside, since it does not know this version: {error!r}")


def _note_how_children_end() -> None:
    """Only a parent learns which signal ended a process."""
    waitpid = os.waitpid

    def noting(pid: int, options: int, /) -> tuple[int, int]:
        try:
            child, status = waitpid(pid, options)
        except BaseException as error:
            hide_frame(error)
            raise
        if sys.platform != "win32" and status and not os.WIFSTOPPED(status) and not os.WIFCONTINUED(status):
            if sys.meta_path is not None:
                note("reaped", pid=child, status=os.waitstatus_to_exitcode(status))
        return child, status

    os.waitpid = noting


class _Finder:
    """Lets the other finders find a module, and acts once it has run."""

    def __init__(self) -> None:
        self._finding: set[str] = set()

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        # Another hook of this kind may be asking us in turn.
        if name not in _on_import or name in self._finding:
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
        for action in _on_import[self._spec.name]:
            action(module)
