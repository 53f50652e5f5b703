"""How much of the wall time a thread has had a processor, and how much it has waited for one."""

from __future__ import annotations

import os
import threading
from _thread import get_ident
from time import thread_time_ns

from .. import is_the_programs
from .stream import USAGE, head, now, pack_usage, stream

# Measuring takes some microseconds, so it is done at most this often, in nanoseconds.
MEASURE_EVERY = 1_000_000
# A thread that was off the processor for less than this has not waited for one to speak of.
OFF_PROCESSOR = 200_000

thread_number = getattr(threading, "get_native_id", get_ident)


class Meter(threading.local):
    # The wall time after which the next step's beginning or end is to be measured.
    due = 0
    # As last measured.
    off_processor = 0
    queued = 0


meter = Meter()


def measure(lane: int) -> int:
    """`lane` has been at work in this thread, or is 0. Gives the wall time."""
    cpu, thread = thread_time_ns(), thread_number()
    # Reading a file lets other threads take the interpreter, so it is done only when there is something to learn.
    if now() - cpu - meter.off_processor > OFF_PROCESSOR:
        meter.queued = _time_in_run_queue(thread)
        meter.off_processor = now() - cpu
    wall = now()
    queued = meter.queued + stream.waited if meter.queued >= 0 else -1
    stream.write(pack_usage(head(USAGE, 5, lane), thread, cpu, queued, wall))
    meter.due = wall + MEASURE_EVERY
    return wall


def _time_in_run_queue(thread: int) -> int:
    """Only Linux says. It is the second number in proc_pid_schedstat(5)."""
    try:
        descriptor = os.open(f"/proc/self/task/{thread}/schedstat", os.O_RDONLY)
    except OSError as error:
        if is_the_programs(error):
            raise
        return -1
    try:
        return int(os.read(descriptor, 100).split()[1])
    finally:
        os.close(descriptor)
