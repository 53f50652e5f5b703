"""Tells the recorder how this process ends. The recorder, which also sees those that are killed, says who died."""

from __future__ import annotations

import atexit
import faulthandler
import os
import sys
import threading
from collections.abc import Callable

from .. import hide_frame
from . import lanes, stacks
from .lanes import Lane
from .stream import now, stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _State:
    pid = 0
    is_hooked = False
    hears_printed_exceptions = False
    # The exception is known by its `id`, since holding it would keep the program's objects alive.
    raiser: Lane | None = None
    raised = 0
    # What `sys.exit` or `multiprocessing` has said of the end.
    foreseen: dict[str, object] | None = None


_lock = threading.RLock()


def begin() -> None:
    """Opens this process's stream, unless it is open."""
    if _State.pid == os.getpid():
        return
    with _lock:
        if _State.pid == os.getpid():
            return
        stream.open()
        stream.tell("began", script=lanes.script_name(), is_pool_worker=_is_pool_worker())
        _State.pid = os.getpid()
        stacks.watcher.start()
        if not _State.is_hooked:
            _State.is_hooked = True
            _hook()
        if "multiprocessing.process" in sys.modules and not _State.hears_printed_exceptions:
            _State.hears_printed_exceptions = True
            _precede(__import__("traceback"), "print_exc", _before_printing_exception)


def raised_in(lane: Lane, error: BaseException) -> None:
    """If `error` goes on to end the program, it was this lane that died. The innermost call says so first."""
    if _State.raised != id(error) or _State.raiser is None:
        _State.raiser, _State.raised = lane, id(error)


def has_raised(lane: Lane) -> bool:
    return _State.raiser is lane and sys.exc_info()[1] is not None


def _is_pool_worker() -> bool:
    modules = (frame.f_globals.get("__name__") for frame in stacks.outwards(sys._getframe()))
    return "multiprocessing.pool" in modules


def _chain(error: BaseException | None) -> list[BaseException]:
    chain: list[BaseException] = []
    while error is not None and all(error is not seen for seen in chain):
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain


def _failure(error: BaseException) -> dict[str, Any]:
    failure = {"raised": type(error).__name__, "stack": stacks.of_exception(error)}
    for link in _chain(error):
        if _State.raiser is not None and id(link) == _State.raised:
            failure.update(lane=_State.raiser.name, stack=stacks.of_exception(link))
    return failure


def _at_exit() -> None:
    stacks.watcher.stop()
    error = None if hasattr(sys, "ps1") else getattr(sys, "last_value", None)
    # Debuggers and test runners set `last_value` too, but then the traceback does not reach the outermost frame.
    if error is not None and error.__traceback__ is not None and error.__traceback__.tb_frame.f_back is None:
        _tell_of_end(_failure(error))
    else:
        _tell_of_end(_State.foreseen or {})


def _tell_of_end(known: dict[str, object]) -> None:
    stream.tell("ending", wall=now(), t=lanes.furthest(), **known)


def _before_exit(status: object = None) -> None:
    if threading.current_thread() is threading.main_thread():
        code = int(status) if isinstance(status, int) else int(status is not None)
        lane = lanes.at_work.get()
        _State.foreseen = {"intends": code, "stack": stacks.here(), "lane": lane.name if lane is not None else None}


def _before_sudden_exit(status: int) -> None:
    _tell_of_end({"stack": stacks.here(), **(_State.foreseen or {}), "status": status})


def _before_printing_exception(*_args: object, **_kwargs: object) -> None:
    """This is all that `multiprocessing` does with the exception that ends a child."""
    error = sys.exc_info()[1]
    if error is not None and sys._getframe(2).f_code.co_name == "_bootstrap":
        _State.foreseen = _failure(error)


def _before_thread_dies(arguments: threading.ExceptHookArgs) -> None:
    error, lane = arguments.exc_value, lanes.thread_lane()
    if error is None or isinstance(error, SystemExit):
        return
    failure = _failure(error)
    lane = lanes.present.get(failure.get("lane", ""), lane)
    if lane is not None:
        lane.line("stack", text=failure["stack"])
        lane.leave(flags=["failed"], note=f"its thread raised {failure['raised']}")


def _before_traceback(_kind: object, error: BaseException, _traceback: object) -> None:
    """Before 3.11, raising an exception again undoes `hide_frame`."""
    for link in _chain(error):
        link.with_traceback(stacks.without_our_frames(link.__traceback__))


def _precede(owner: object, name: str, before: Callable[..., None]) -> None:
    original = getattr(owner, name)

    def preceded(*args: object, **kwargs: object) -> object:
        try:
            before(*args, **kwargs)
        except Exception:
            pass  # Less is known of the end, which is no reason to change it.
        try:
            return original(*args, **kwargs)
        except BaseException as error:
            hide_frame(error)
            raise

    setattr(owner, name, preceded)


def _after_fork_in_child() -> None:
    global _lock
    _lock = threading.RLock()
    _State.foreseen = _State.raiser = None
    stream.forget()
    lanes.forget()


def _hook() -> None:
    atexit.register(_at_exit)
    _precede(sys, "exit", _before_exit)
    _precede(os, "_exit", _before_sudden_exit)
    _precede(threading, "excepthook", _before_thread_dies)
    _precede(faulthandler, "dump_traceback_later", stacks.watcher.give_up_timer)
    if sys.version_info < (3, 11):
        _precede(sys, "excepthook", _before_traceback)
    if hasattr(os, "register_at_fork"):
        watcher = stacks.watcher
        os.register_at_fork(before=watcher.stop, after_in_parent=watcher.resume, after_in_child=watcher.forget)
        os.register_at_fork(after_in_child=_after_fork_in_child)
