import operator
import sys
import time

US = 1_000
MS = 1_000_000
SECOND = 1_000_000_000


def seconds(value: float) -> int:
    """Seconds, as the nearest whole number of nanoseconds."""
    return round(value * SECOND)


def nanoseconds(value: int) -> int:
    """Refuses a float, which is nearly always seconds passed by mistake."""
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"times are whole nanoseconds, not {value!r}; for seconds, write seconds({value!r})") from None


# The wall clock must be fine, and the same in every process. `monotonic` ticks every 16 ms on Windows before 3.13, and
# before 3.10 `perf_counter` counts from each process's own start on Windows and macOS.
if sys.version_info >= (3, 10) or sys.platform == "linux":
    wall = time.perf_counter_ns
elif sys.platform == "win32":
    import ctypes

    def wall() -> int:
        ticks, frequency = ctypes.c_int64(), ctypes.c_int64()
        ctypes.windll.kernel32.QueryPerformanceCounter(ctypes.byref(ticks))
        ctypes.windll.kernel32.QueryPerformanceFrequency(ctypes.byref(frequency))
        return ticks.value * SECOND // frequency.value

else:

    def wall() -> int:
        return time.clock_gettime_ns(getattr(time, "CLOCK_UPTIME_RAW", time.CLOCK_MONOTONIC))
