"""HELICS: a lane for each federate, which waits inside a request and works between them.

The class API calls the same functions as the C-style one, so wrapping those covers both.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import Any

from .core.probe import Probe
from .core.process import raised_in
from .helics_links import Links

# HELICS grants a time from here on to say that nothing more will come.
END_OF_TIME = 9e9

Requested = Callable[..., "float | None"]


class Federate:
    def __init__(self, probe: Probe, handle: object, name: str) -> None:
        self.handle = handle
        self.name = name
        self.lane = probe.add_lane(self, name)
        self.time = 0.0
        self.is_waiting = False
        self.is_announced = False
        self.is_executing = False


def install(probe: Probe, capi: Any) -> None:
    if capi.HELICS_VERSION < 3:
        raise RuntimeError("it needs HELICS 3")
    lib, null = capi.lib, capi.ffi.NULL
    by_handle: dict[object, Federate] = {}
    by_name: dict[str, Federate] = {}

    def created(_token: object, fed: Any) -> None:
        name = links.text(lib.helicsFederateGetName(fed.handle))
        federate = by_handle[fed.handle] = by_name[name] = Federate(probe, fed.handle, name)
        federate.lane.take_thread()

    def with_handle(handle: object) -> Federate | None:
        """A clone has a handle of its own."""
        return by_handle.get(handle) or by_name.get(links.text(lib.helicsFederateGetName(handle)))

    def find(fed: Any) -> Federate | None:
        return with_handle(fed.handle)

    def asking(requested: Requested) -> Callable[..., Federate | None]:
        def before(fed: Any, *args: object, **kwargs: object) -> Federate | None:
            federate = find(fed)
            if federate is not None and not federate.is_waiting:
                time = requested(federate, *args, **kwargs)
                if not federate.is_announced:
                    federate.is_announced = True
                    links.announce(federate)
                federate.is_waiting = True
                federate.lane.request(time)
            return federate

        return before

    def resume(federate: Federate) -> None:
        federate.is_waiting = False
        federate.lane.take_thread()

    def initializing(federate: Federate, _result: object) -> None:
        resume(federate)
        federate.lane.grant(0, is_initial=True)

    def executing(federate: Federate, _result: object) -> None:
        if lib.helicsFederateGetState(federate.handle, null) == lib.HELICS_STATE_EXECUTION:
            granted(federate, lib.helicsFederateGetCurrentTime(federate.handle, null))
        else:
            initializing(federate, None)

    def granted(federate: Federate, result: Any) -> None:
        federate.time = result[0] if isinstance(result, tuple) else result
        resume(federate)
        if not federate.is_executing:
            federate.is_executing = True
            links.connect(federate)
            if lib.helicsFederateGetFlagOption(federate.handle, lib.HELICS_FLAG_REALTIME, null):
                federate.lane.tell("pace", speed=1, t=0)
        if federate.time < END_OF_TIME:
            federate.lane.grant(federate.time)
        else:
            probe.drop_lane(federate)

    def refused(federate: Federate, _error: BaseException) -> None:
        """It is back at work, at the time that it had."""
        resume(federate)
        if federate.is_executing:
            federate.lane.grant(federate.time)

    def next_step(federate: Federate) -> float | None:
        period = lib.helicsFederateGetTimeProperty(federate.handle, lib.HELICS_PROPERTY_TIME_PERIOD, null)
        return federate.time + period if period > 1e-9 else None

    def stated(_federate: Federate, request_time: float, iterate: object = None) -> float:
        return float(request_time)

    def leaving(fed: Any) -> None:
        federate = find(fed)
        if federate is None:
            return
        # A `finally` disconnects on the way out of an exception, which may yet end the program.
        error = sys.exc_info()[1]
        if isinstance(error, Exception):
            raised_in(federate.lane, error)
            if not federate.is_waiting:
                federate.lane.request(None)
        probe.drop_lane(federate)

    def gave_up(fed: Any, error_code: int, error_string: str) -> None:
        federate = find(fed)
        if federate is not None:
            federate.lane.tell("failed", why=f"it reported error {error_code}: {error_string[:200]}")
            federate.lane.close()

    def wrap(name: str, before: Callable[..., object], after: Callable[..., None] | None = None) -> None:
        if hasattr(capi, name):
            probe.wrap(capi, name, before, after, refused if after in (initializing, executing, granted) else None)

    links = Links(probe, capi, with_handle)
    for kind in ("Value", "Message", "Combination"):
        for source in ("", "FromConfig"):
            wrap(f"helicsCreate{kind}Federate{source}", _without_profiler, created)
    for name in ("FederateInfo", "Core", "CoreFromArgs"):
        wrap(f"helicsCreate{name}", _without_profiler)

    requests: list[tuple[str, Requested, Callable[..., None]]] = [
        ("EnterInitializingMode", lambda _: None, initializing),
        ("EnterExecutingMode", lambda _: 0, executing),
        ("EnterExecutingModeIterative", lambda _, iterate: 0, executing),
        ("RequestTime", stated, granted),
        ("RequestTimeIterative", stated, granted),
        ("RequestTimeAdvance", lambda federate, time_delta: federate.time + time_delta, granted),
        ("RequestNextStep", next_step, granted),
    ]
    for name, requested, answered in requests:
        wrap(f"helicsFederate{name}", asking(requested), answered)
        wrap(f"helicsFederate{name}Async", asking(requested))
        wrap(f"helicsFederate{name}Complete", find, answered)
    for name in ("Disconnect", "DisconnectAsync", "Destroy"):
        wrap(f"helicsFederate{name}", leaving)
    for name in ("LocalError", "GlobalError"):
        wrap(f"helicsFederate{name}", gave_up)
    links.install()


def _without_profiler(*_args: object, **_kwargs: object) -> bool:
    """The recorder turns HELICS's profiler on for compiled federates. This one would then be recorded twice."""
    ours = os.environ.get("CLOCKSCOPE_HELICS_FLAGS", "")
    flags = os.environ.get("HELICS_CORE_INIT_STRING", "")
    if ours and ours in flags:
        if flags == ours:
            del os.environ["HELICS_CORE_INIT_STRING"]
        else:
            os.environ["HELICS_CORE_INIT_STRING"] = flags.replace(ours, "").strip()
    return True
