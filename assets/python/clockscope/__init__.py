"""Put a Python program under Clockscope's master clock, or trace its steps.

Every time is a whole number of nanoseconds: write ``50 * MS`` or ``seconds(0.05)``.
"""

from ._client import DEFAULT_ADDRESS, Ask, Client, ClockError, Ended, Message
from ._time import MS, SECOND, US, seconds
from ._trace import Step, Trace

__all__ = [
    "DEFAULT_ADDRESS",
    "MS",
    "SECOND",
    "US",
    "Ask",
    "Client",
    "ClockError",
    "Ended",
    "Message",
    "Step",
    "Trace",
    "seconds",
]
