"""This process's children: that they are recorded too, and how they end."""

from __future__ import annotations

import os
import sys

from . import CODE, hide_frame, is_recorder_there, is_the_programs, leave_word, on_import
from .stand_ins import disguised, watch_calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

# As this process was given them, since the program may clear its environment.
_OURS = {name: value for name, value in os.environ.items() if name.startswith("CLOCKSCOPE_")}


def watch() -> None:
    if sys.platform != "win32":
        watch_calls(os, "waitpid", after=_reaped)
    on_import("subprocess", _reach_subprocesses)


def _reaped(result: Any) -> None:
    """Only a parent learns which signal ended a process."""
    if isinstance(result, tuple) and result[0] > 0 and (os.WIFEXITED(result[1]) or os.WIFSIGNALED(result[1])):
        leave_word(f"reaped-{result[0]}-{os.waitstatus_to_exitcode(result[1])}")


def with_probes(variables: Mapping[Any, Any] | None) -> Mapping[Any, Any] | None:
    """A child's environment, with ours in it. None stands for this process's own."""
    given = {os.fsdecode(name): value for name, value in (os.environ if variables is None else variables).items()}
    path = os.fsdecode(given.get("PYTHONPATH", ""))
    is_on_path = CODE in path.split(os.pathsep)
    if (is_on_path and "CLOCKSCOPE_RECORDER" in given) or not is_recorder_there():
        return variables
    return {**_OURS, **given, "PYTHONPATH": path if is_on_path else os.pathsep.join(filter(None, [CODE, path]))}


def _reach_subprocesses(subprocess: Any) -> None:
    original = subprocess.Popen._execute_child
    position = original.__code__.co_varnames.index("env")

    def execute_child(*args: Any, **kwargs: object) -> object:
        try:
            args = (*args[:position], with_probes(args[position]), *args[position + 1 :])
        except Exception as error:
            # The environment is at fault, and `subprocess` will say how.
            if is_the_programs(error):
                raise
        try:
            return original(*args, **kwargs)
        except BaseException as error:
            hide_frame(error)
            raise

    subprocess.Popen._execute_child = disguised(execute_child, original, subprocess.Popen, "_execute_child")
