"""Notices an exception that ends this process or one of its threads, also before any library has been imported."""

from __future__ import annotations

import atexit
import sys

from . import on_import
from .stand_ins import watch_calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from threading import ExceptHookArgs

_CORE = f"{__package__}.core.process"


def watch() -> None:
    # Registered first, so it runs after all of the program's own.
    atexit.register(_at_exit)
    on_import("threading", lambda threading: watch_calls(threading, "excepthook", _thread_raised))


def uncaught_exception() -> BaseException | None:
    error: BaseException | None = None if hasattr(sys, "ps1") else getattr(sys, "last_value", None)
    # Debuggers and test runners set `last_value` too, but then the traceback does not reach the outermost frame.
    is_uncaught = error is not None and error.__traceback__ is not None and error.__traceback__.tb_frame.f_back is None
    return error if is_uncaught else None


def _at_exit() -> None:
    try:
        error = uncaught_exception()
        if error is not None or _CORE in sys.modules:
            from .core import process

            process.end(error)
    except BaseException:
        pass  # Less is known of the end, which is no reason to change it. Nor is a Ctrl+C that comes this late.


def _thread_raised(arguments: ExceptHookArgs) -> None:
    # Only in a process that has to do with a simulation.
    if _CORE in sys.modules and arguments.exc_value is not None and not isinstance(arguments.exc_value, SystemExit):
        sys.modules[_CORE].thread_died(arguments.exc_value)
