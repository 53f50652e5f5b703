"""HELICS: a lane for each federate, which waits inside a request and works between them.

The class API calls the same functions as the C-style one, so wrapping those covers both.
"""

from __future__ import annotations

import os
import sys
from _thread import get_ident
from collections.abc import Callable
from typing import Any

from . import helics_roll as roll
from . import helics_wiring as wiring
from .core.probe import Probe
from .core.process import raised_in
from .core.stream import NO_TIME
from .helics_callbacks import Callbacks
from .helics_federate import END_OF_TIME, ENDLESS_LOOP_GRANTS, Federate
from .helics_flows import Flows

Requested = Callable[..., "float | None"]


class Federates:
    def __init__(self, probe: Probe, capi: Any) -> None:
        self._probe, self._capi, self._lib = probe, capi, capi.lib
        self._by_handle: dict[object, Federate] = {}
        self._by_name: dict[str, Federate] = {}
        # By thread: the federate that works on there, after an asynchronous request.
        self._ahead: dict[int, Federate] = {}
        self.flows = Flows(probe, capi, self.with_handle)

    def created(self, _name: object, fed: Any) -> Federate:
        federate = Federate(self._probe, self._capi, fed.handle)
        self._by_handle[fed.handle] = self._by_name[federate.name] = federate
        federate.lane.take_thread()
        roll.keep_log(federate)
        return federate

    def with_handle(self, handle: object) -> Federate | None:
        """A clone has a handle of its own."""
        return self._by_handle.get(handle) or self._by_name.get(
            self._capi.ffi.string(self._lib.helicsFederateGetName(handle)).decode(errors="replace")
        )

    def asking(self, requested: Requested, *, is_async: bool) -> Callable[..., Federate | None]:
        def before(fed: Any, *args: object, **kwargs: object) -> Federate | None:
            federate = self.with_handle(fed.handle)
            self._stop_working_ahead()
            if federate is None or federate.is_waiting:
                return federate
            federate.asked = requested(federate, *args, **kwargs)
            if not federate.is_executing and federate.get("State") == self._lib.HELICS_STATE_STARTUP:
                if not federate.federation:
                    wiring.tell_options(federate)
                wiring.announce(federate)
            federate.has_asked_ahead = True
            if is_async and federate.is_executing and self._has_thread_to_itself(federate):
                self._ahead[get_ident()] = federate
            else:
                self._wait(federate)
            return None if federate.is_called_back else federate

        return before

    def _has_thread_to_itself(self, federate: Federate) -> bool:
        """If not, what the thread does next is as likely to be another's work."""
        thread, others = get_ident(), list(self._probe.lanes.values())
        return not any(lane.thread == thread and lane is not federate.lane for lane in others)

    def _stop_working_ahead(self) -> None:
        if self._ahead and (federate := self._ahead.pop(get_ident(), None)):
            self._wait(federate)

    def _wait(self, federate: Federate) -> None:
        if federate.has_asked_ahead:
            federate.has_asked_ahead, federate.is_waiting = False, True
            federate.lane.request(federate.asked)

    def completing(self, fed: Any) -> Federate | None:
        federate = self.with_handle(fed.handle)
        self._stop_working_ahead()
        if federate is not None:
            self._wait(federate)
        return federate

    def polled(self, fed: Any, is_complete: bool) -> None:
        """From here on it has nothing better to do."""
        if not is_complete:
            self.completing(fed)

    def _resume(self, federate: Federate) -> None:
        federate.is_waiting = federate.has_asked_ahead = False
        federate.lane.take_thread()

    def initializing(self, federate: Federate, _result: object) -> None:
        self._resume(federate)
        self._learn_sources(federate)
        federate.lane.grant(0, is_initial=True)

    def executing(self, federate: Federate, _result: object) -> None:
        if federate.get("State") == self._lib.HELICS_STATE_EXECUTION:
            self.granted(federate, federate.get("CurrentTime"))
        else:
            self.initializing(federate, None)
            roll.tell_log(federate)

    def _learn_sources(self, federate: Federate) -> None:
        wiring.find_sources(federate)
        self.flows.forget_names()

    def _begin(self, federate: Federate) -> None:
        federate.is_executing = True
        # A callback runs in the core's thread, which could not answer a query meanwhile.
        if not federate.is_called_back:
            self._learn_sources(federate)
            wiring.tell_dependencies(federate)
            wiring.tell_ports(federate)
            roll.tell_log(federate)
        if federate.get("FlagOption", self._lib.HELICS_FLAG_REALTIME):
            federate.lane.tell("pace", speed=1, t=0)

    def granted(self, federate: Federate, result: Any) -> None:
        time = result[0] if isinstance(result, tuple) else result
        # Rounding a request for nearly the end of time up to a period overflows, and HELICS grants what comes of that.
        federate.time = END_OF_TIME if time <= -END_OF_TIME else time
        self._resume(federate)
        if not federate.is_executing:
            self._begin(federate)
        if federate.time < END_OF_TIME:
            # A core whose thread is held cannot answer its broker, which would then end the federation.
            federate.lane.grant(federate.time, may_wait=not federate.is_called_back)
            federate.time_before_the_end = federate.time
        else:
            self._reach_the_end(federate)

    def _reach_the_end(self, federate: Federate) -> None:
        federate.end_of_time_grants += 1
        if federate.end_of_time_grants == ENDLESS_LOOP_GRANTS and not federate.lane.is_open:
            federate.lane = self._probe.add_lane(federate, federate.name, time=federate.time_before_the_end)
            federate.lane.take_thread()
        if federate.end_of_time_grants >= ENDLESS_LOOP_GRANTS:
            federate.lane.grant(NO_TIME, may_wait=not federate.is_called_back, is_at_end=True)
        elif self._lib.helicsFederateHasMessage(federate.handle):
            # It stays until it has read them.
            federate.lane.grant(NO_TIME, may_wait=False, is_at_end=True)
        else:
            self._probe.drop_lane(federate)

    def refused(self, federate: Federate, error: BaseException) -> None:
        """It is back at work, at the time that it had."""
        self._resume(federate)
        roll.tell_log(federate)
        if isinstance(error, self._capi.HelicsException):
            roll.tell_error(federate, str(error))
        if federate.is_executing:
            federate.lane.grant(federate.time_before_the_end, may_wait=False, is_at_end=federate.end_of_time_grants > 0)

    def leaving(self, fed: Any) -> None:
        federate = self.with_handle(fed.handle)
        if federate is None:
            return
        self._stop_working_ahead()
        if not federate.is_called_back:
            roll.tell_log(federate)
        # A `finally` disconnects on the way out of an exception, which may yet end the program.
        error = sys.exc_info()[1]
        if isinstance(error, Exception):
            raised_in(federate.lane, error)
            if not federate.is_waiting:
                federate.lane.request(None)
        self._probe.drop_lane(federate)

    def gave_up(self, fed: Any, error_code: int, error_string: str) -> None:
        federate = self.with_handle(fed.handle)
        if federate is not None:
            federate.lane.tell("failed", why=f"it reported error {error_code}: {error_string[:200]}")
            federate.lane.close()


def _next_step(federate: Federate) -> float | None:
    period = federate.get("TimeProperty", federate.lib.HELICS_PROPERTY_TIME_PERIOD)
    return federate.time + period if period > 1e-9 else None


def _stated(_federate: Federate, request_time: float, iterate: object = None) -> float:
    return float(request_time)


def _creating(fed_name: str = "", *_args: object, config_file: str = "", **_kwargs: object) -> str:
    _without_profiler()
    return fed_name or config_file


def install(probe: Probe, capi: Any) -> None:
    if capi.HELICS_VERSION < 3:
        raise RuntimeError("it needs HELICS 3")
    federates = Federates(probe, capi)
    callbacks = Callbacks(probe, capi, federates)

    def wrap(name: str, *hooks: Any) -> None:
        if hasattr(capi, name):
            probe.wrap(capi, name, *hooks)

    for source in ("", "FromConfig"):
        for kind in ("Value", "Message", "Combination"):
            wrap(f"helicsCreate{kind}Federate{source}", _creating, federates.created, roll.turned_away)
        wrap(f"helicsCreateCallbackFederate{source}", _creating, callbacks.created, roll.turned_away)
    for name in ("FederateInfo", "Core", "CoreFromArgs"):
        wrap(f"helicsCreate{name}", _without_profiler)

    requests: list[tuple[str, Requested, Callable[..., None]]] = [
        ("EnterInitializingMode", lambda _: None, federates.initializing),
        ("EnterInitializingModeIterative", lambda _: None, federates.initializing),
        ("EnterExecutingMode", lambda _: 0, federates.executing),
        ("EnterExecutingModeIterative", lambda _, iterate: 0, federates.executing),
        ("RequestTime", _stated, federates.granted),
        ("RequestTimeIterative", _stated, federates.granted),
        ("RequestTimeAdvance", lambda federate, time_delta: federate.time + time_delta, federates.granted),
        ("RequestNextStep", _next_step, federates.granted),
    ]
    for name, requested, answered in requests:
        wrap(f"helicsFederate{name}", federates.asking(requested, is_async=False), answered, federates.refused)
        wrap(f"helicsFederate{name}Async", federates.asking(requested, is_async=True))
        wrap(f"helicsFederate{name}Complete", federates.completing, answered, federates.refused)
    wrap("helicsFederateIsAsyncOperationCompleted", lambda fed: fed, federates.polled)
    for name in ("Disconnect", "DisconnectAsync", "Destroy"):
        wrap(f"helicsFederate{name}", federates.leaving)
    for name in ("LocalError", "GlobalError"):
        wrap(f"helicsFederate{name}", federates.gave_up)
    federates.flows.install()
    callbacks.install()
    roll.install(probe, capi)


def _without_profiler(*_args: object, **_kwargs: object) -> None:
    """The recorder turns HELICS's profiler on for compiled federates. This one would then be recorded twice."""
    ours = os.environ.get("CLOCKSCOPE_HELICS_FLAGS", "")
    flags = os.environ.get("HELICS_CORE_INIT_STRING", "")
    if ours and ours in flags:
        if flags == ours:
            del os.environ["HELICS_CORE_INIT_STRING"]
        else:
            os.environ["HELICS_CORE_INIT_STRING"] = flags.replace(ours, "").strip()
