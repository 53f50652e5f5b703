"""Tells the recorder how this process ends. The recorder, which also sees those that are killed, says who died."""

from __future__ import annotations

import faulthandler
import os
import sys
import threading

from .. import is_recorder_there, is_the_programs, on_import
from ..stand_ins import watch_calls
from . import lanes, stacks
from .lanes import Lane
from .stream import stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Called when the process ends, after the program's own exit handlers.
at_end: list[Callable[[], None]] = []


class _State:
    pid = 0
    is_hooked = False
    is_dismissible = False
    # The exception is known by its `id`, since holding it would keep the program's objects alive.
    raiser: Lane | None = None
    raised = 0
    # What `sys.exit` or `multiprocessing` has said of the end.
    foreseen: dict[str, object] | None = None


_lock = threading.RLock()


def begin() -> bool:
    """Opens this process's stream, unless it is open. Whether there is a recorder to write to."""
    if _State.pid != os.getpid():
        with _lock:
            if _State.pid != os.getpid():
                _open()
                _State.pid = os.getpid()
    # A worker that was spawned learns that it is one only after its imports.
    multiprocessing = sys.modules.get("multiprocessing.process")
    if multiprocessing is not None and not _State.is_dismissible and multiprocessing.current_process().daemon:
        _State.is_dismissible = True
        stream.tell("dismissible")
    return stream.map is not None


def _open() -> None:
    if not is_recorder_there() or not stream.open(lanes.script_name()):
        return
    try:
        stacks.watcher.start()
    except (OSError, RuntimeError) as error:
        # A hang is then named without its stack.
        if is_the_programs(error):
            raise
    if not _State.is_hooked:
        _State.is_hooked = True
        _hook()


def notice(text: str) -> None:
    """Something that the user should know."""
    if begin():
        stream.tell("notice", text=text)


def raised_in(lane: Lane, error: BaseException) -> None:
    """If `error` goes on to end the program, it was this lane that died. The innermost call says so first."""
    if _State.raised != id(error) or _State.raiser is None:
        if _State.raiser is not None:
            _State.raiser.has_raised = False
        _State.raiser, _State.raised, lane.has_raised = lane, id(error), True


def has_raised(lane: Lane) -> bool:
    return _State.raiser is lane and sys.exc_info()[1] is not None


def _chain(error: BaseException | None) -> list[BaseException]:
    chain: list[BaseException] = []
    while error is not None and all(error is not seen for seen in chain):
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain


def _failure(error: BaseException) -> dict[str, Any]:
    failure: dict[str, Any] = {"raised": type(error).__name__, "stack": stacks.of_exception(error)}
    for link in _chain(error):
        if _State.raiser is not None and id(link) == _State.raised:
            failure.update(lane=_State.raiser.number, stack=stacks.of_exception(link))
    return failure


def end(error: BaseException | None) -> None:
    """The interpreter is about to end, of this exception if there is one."""
    stacks.watcher.stop()
    if error is not None and _State.pid != os.getpid() and is_recorder_there():
        stream.open(lanes.script_name())
    stream.tell("ending", **(_failure(error) if error is not None else _State.foreseen or {}))
    for action in at_end:
        action()


def thread_died(error: BaseException) -> None:
    failure, own = _failure(error), lanes.thread_lane()
    number = failure.get("lane", own.number if own is not None else None)
    thread = threading.current_thread()
    # A thread with no lane may be any helper's. It is taken for a participant's if the process has no lane yet.
    if number is None and lanes.present:
        return notice(f"The thread {thread.name} raised {failure['raised']}:\n{failure['stack']}")
    if begin():
        stream.tell(
            "failed",
            lane=number,
            thread=thread.name,
            why=f"its thread raised {failure['raised']}",
            stack=failure["stack"],
        )
    if number in lanes.present:
        lanes.present[number].close()


def _task_raised(_future: object, error: BaseException) -> None:
    """An executor keeps the exception, and the program may never ask for it. A federate in that thread is dead."""
    lane = lanes.working()
    if lane is not None and lane.caller is None and lane.thread == threading.get_ident():
        if sys._getframe(3).f_globals.get("__name__") == "concurrent.futures.thread":
            thread_died(error)


def _before_exit(status: object = None) -> None:
    if threading.current_thread() is threading.main_thread():
        code = int(status) if isinstance(status, int) else int(status is not None)
        lane = lanes.working()
        _State.foreseen = {"intends": code, "stack": stacks.here(), "lane": lane.number if lane is not None else None}
        # A handler that only prints the exception and exits would hide where it came from.
        handled = sys.exc_info()[1]
        if code != 0 and isinstance(handled, Exception):
            _State.foreseen.update(_failure(handled))


def _before_sudden_exit(status: int) -> None:
    stream.tell("ending", **{"stack": stacks.here(), **(_State.foreseen or {}), "status": status})


def _before_printing_exception(*_args: object, **_kwargs: object) -> None:
    """This is all that `multiprocessing` does with the exception that ends a child."""
    error = sys.exc_info()[1]
    if error is not None and sys._getframe(3).f_code.co_name == "_bootstrap":
        _State.foreseen = _failure(error)


def _before_traceback(_kind: object, error: BaseException, _traceback: object) -> None:
    """Before 3.11, raising an exception again undoes `hide_frame`."""
    for link in _chain(error):
        link.with_traceback(stacks.without_our_frames(link.__traceback__))


def _after_fork_in_child() -> None:
    global _lock
    _lock = threading.RLock()
    _State.foreseen = _State.raiser = None
    _State.is_dismissible = False
    stream.forget()
    lanes.forget()


def _hook() -> None:
    watch_calls(sys, "exit", _before_exit)
    watch_calls(os, "_exit", _before_sudden_exit)
    for name in ("execv", "execve"):
        watch_calls(os, name, lambda *_, **__: stream.tell("exec"), lambda _: stream.tell("exec", has_failed=True))
    watch_calls(faulthandler, "dump_traceback_later", stacks.watcher.give_up_timer)
    on_import("concurrent.futures._base", lambda base: watch_calls(base.Future, "set_exception", _task_raised))
    on_import(
        "multiprocessing.process",
        lambda _: watch_calls(__import__("traceback"), "print_exc", _before_printing_exception),
    )
    if sys.version_info < (3, 11):
        watch_calls(sys, "excepthook", _before_traceback)
    if hasattr(os, "register_at_fork"):
        watcher = stacks.watcher
        os.register_at_fork(before=watcher.stop, after_in_parent=watcher.resume, after_in_child=watcher.forget)
        os.register_at_fork(after_in_child=_after_fork_in_child)
