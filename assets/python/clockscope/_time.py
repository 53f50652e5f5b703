import operator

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
