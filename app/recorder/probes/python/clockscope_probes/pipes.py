"""A script that waits on one of `multiprocessing`'s pipes or queues is not at work.

Workers wait so for their parent, and the parent for them. A parent that drives its workers round by round gets a lane,
on which each round is a step. A wait inside a participant's step stays that participant's work.
"""

from __future__ import annotations

import os
import sys
import threading
from typing import Any

from .core import blocks, lanes, process, shared
from .core.lanes import Lane
from .core.probe import Probe
from .core.stream import NO_TIME

# A parent that has waited and then sent again so often drives its workers. One that only starts them has no lane.
ROUNDS_OF_A_DRIVER = 2


class _Thread(threading.local):
    is_waiting = False
    has_waited = False
    rounds = 0
    # Its lane, if that is only for driving the workers.
    driver: Lane | None = None
    has_workers = False
    has_told_parent = False


_thread = _Thread()


def _parent() -> int | None:
    """Its id, unless this process has workers of its own, and is then taken to talk to those."""
    family = sys.modules["multiprocessing.process"]
    parent = family.parent_process()
    return parent.pid if parent is not None and not family._children else None


def _channels() -> tuple[int, int]:
    """The one that it sends over, and the one that it waits on."""
    parent = _parent()
    return (2 * os.getpid(), 2 * os.getpid() + 1) if parent is None else (2 * parent + 1, 2 * parent)


def _lane() -> Lane | None:
    """The script's, if the other end has to do with the simulation."""
    lane, parent = lanes.known_script_lane(), _parent()
    if parent is not None and lanes.present and not _thread.has_told_parent:
        _thread.has_told_parent = True
        shared.state("workers", str(parent))
    if lane is None or lanes.working() is not None or not (parent is not None or _has_workers()):
        return None
    return lane


def _has_workers() -> bool:
    _thread.has_workers = _thread.has_workers or bool(shared.stated("workers", str(os.getpid())))
    return _thread.has_workers


def _sending(*_args: object, **_kwargs: object) -> None:
    if _thread.has_waited:
        _thread.has_waited = False
        _begin_round()
    if lane := _lane():
        blocks.offer(lane, _channels()[0])


def _begin_round() -> None:
    _thread.rounds += 1
    if _thread.driver is not None:
        _thread.driver.request(None)
        _thread.driver.grant(NO_TIME)
    elif _thread.rounds >= ROUNDS_OF_A_DRIVER and not lanes.present and _has_workers() and process.begin():
        if threading.current_thread() is threading.main_thread():
            _thread.driver = lanes.script_lane(role="/parent")
            _thread.driver.thread = threading.get_ident()
            _thread.driver.grant(NO_TIME)


def _waiting(*_args: object, **_kwargs: object) -> object:
    # A queue waits on a pipe in turn.
    if _thread.is_waiting:
        return None
    _thread.is_waiting = _thread.has_waited = True
    lane = _lane()
    if lane is not None:
        blocks.block(lane, "a message", _channels()[1])
    return lane or True


def _woken(lane: object, _result: object) -> None:
    _thread.is_waiting = False
    if isinstance(lane, Lane):
        blocks.unblock(lane, channel=_channels()[1], catches_up=lane is _thread.driver)


def install(module: Any) -> None:
    probe = Probe("multiprocessing")

    def wrap(owner: object, sends: list[str], waits: list[str]) -> None:
        for name in sends:
            probe.wrap(owner, name, _sending)
        for name in waits:
            probe.wrap(owner, name, _waiting, _woken, _woken)

    if module.__name__ == "multiprocessing.queues":
        wrap(module.Queue, ["put"], ["get"])
        wrap(module.JoinableQueue, ["put"], ["join"])
        wrap(module.SimpleQueue, [], ["get"])
        return
    wrap(module._ConnectionBase, ["send", "send_bytes"], ["recv", "recv_bytes", "recv_bytes_into", "poll"])
    wrap(module, [], ["wait"])
    wrap(sys.modules["multiprocessing.process"].BaseProcess, [], ["join"])
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: _thread.__dict__.clear())
