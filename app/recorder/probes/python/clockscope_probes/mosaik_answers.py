"""When a mosaik simulator with no probe in it has answered, such as one in Java or on another machine.

The scheduler cannot hear it while a local simulator has its thread, and would count that time as the other's work. So
for that long, a thread of ours watches the connections. It reads nothing from them.
"""

from __future__ import annotations

from _thread import allocate_lock, start_new_thread
from queue import SimpleQueue
from select import select
from typing import Any

from .core import blocks
from .core.lanes import Lane

WAITS_FOR = "its turn in the scheduler"
# In seconds. A watch that has ended is noticed this soon.
LOOK_EVERY = 0.002


class Answers:
    def __init__(self) -> None:
        self._lock = allocate_lock()
        # By their sockets: those that have not answered since the watch began.
        self._awaited: dict[int, Lane] = {}
        self._watches: SimpleQueue[None] | None = None

    def watch(self, channels: dict[Lane, Any]) -> None:
        """Blocks each lane once its channel has an answer, until `stop`."""
        awaited = {}
        for lane, channel in channels.items():
            is_on_its_way_in = channel._reader._buffer or not channel._outgoing_request_futures
            if is_on_its_way_in:
                blocks.block(lane, WAITS_FOR)
            else:
                awaited[channel._writer.get_extra_info("socket").fileno()] = lane
        if awaited:
            if self._watches is None:
                self._watches = SimpleQueue()
                start_new_thread(self._keep_watch, (self._watches,))
            self._awaited = awaited
            self._watches.put(None)

    def stop(self) -> None:
        with self._lock:
            self._awaited = {}

    def _keep_watch(self, watches: SimpleQueue[None]) -> None:
        while True:
            watches.get()
            while awaited := self._awaited:
                try:
                    answered, _, _ = select(list(awaited), [], [], LOOK_EVERY)
                except (OSError, ValueError):
                    # A connection has been closed, which the scheduler is about to find.
                    break
                with self._lock:
                    for socket in answered if awaited is self._awaited else ():
                        blocks.block(awaited.pop(socket), WAITS_FOR)
