"""The wall clock: the recorder's own, which is also the one that HELICS's profile is written by."""

from __future__ import annotations

import sys

from .. import real_time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def _performance_counter_before_3_10() -> Callable[[], int]:
    """`perf_counter` then counts from each process's own start."""
    import ctypes

    kernel, ticks, frequency = ctypes.CDLL("kernel32"), ctypes.c_int64(), ctypes.c_int64()
    since_start = real_time["perf_counter_ns"]
    kernel.QueryPerformanceFrequency(ctypes.byref(frequency))

    def start() -> int:
        kernel.QueryPerformanceCounter(ctypes.byref(ticks))
        return ticks.value * 1_000_000_000 // frequency.value - int(since_start())

    # A delay between the two readings makes it too early.
    origin = max(start() for _ in range(5))
    return lambda: origin + since_start()


def _choose() -> tuple[str, Callable[[], int]]:
    system = sys.platform
    if system == "linux":
        return "monotonic", real_time["perf_counter_ns"]
    if system == "win32":
        is_shared = sys.version_info >= (3, 10)
        return "performance_counter", real_time["perf_counter_ns"] if is_shared else _performance_counter_before_3_10()
    if system == "darwin" and "CLOCK_MONOTONIC_RAW" in real_time:
        from functools import partial

        # `perf_counter` stands still while a Mac sleeps.
        return "monotonic_raw", partial(real_time["clock_gettime_ns"], real_time["CLOCK_MONOTONIC_RAW"])
    return "calendar", real_time["time_ns"]


NAME, now = _choose()
calendar: Callable[[], int] = real_time["time_ns"]
