"""A HELICS callback federate makes no requests of its own: its core steps it, in the core's thread.

So it is given two callbacks of ours, for a grant and for a request. Each calls the program's own, if that has set one.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .core.probe import Probe
from .helics_federate import END_OF_TIME, Federate

if TYPE_CHECKING:
    from .helics import Federates

GRANT, REQUEST = "helicsFederateSetTimeUpdateCallback", "helicsFederateSetTimeRequestEntryCallback"
SIGNATURES = {GRANT: "void(double, int, void *)", REQUEST: "void(double, double, int, void *)"}


class Callbacks:
    def __init__(self, probe: Probe, capi: Any, federates: Federates) -> None:
        self._probe, self._capi, self._federates = probe, capi, federates
        # HELICS may call one for as long as the process lives.
        self._kept: list[object] = []

    def install(self) -> None:
        def setting_grant(fed: Any, time_update: Any, user_data: object) -> object:
            return GRANT, fed.handle, time_update, user_data

        def setting_request(fed: Any, request_time: Any, user_data: object) -> object:
            return REQUEST, fed.handle, request_time, user_data

        for name, setting in ((GRANT, setting_grant), (REQUEST, setting_request)):
            if hasattr(self._capi, name):
                self._probe.wrap(self._capi, name, setting, self._replaced)

    def created(self, name: object, fed: Any) -> None:
        federate = self._federates.created(name, fed)
        federate.is_called_back = True
        federate.lane.release_thread()
        for setter in SIGNATURES:
            self._set(federate, setter, None, self._capi.ffi.NULL)

    def _replaced(self, setting: tuple[str, object, Any, object], _result: object) -> None:
        setter, handle, theirs, user_data = setting
        federate = self._federates.with_handle(handle)
        if federate is not None and federate.is_called_back:
            self._set(federate, setter, theirs, user_data)

    def _set(self, federate: Federate, setter: str, theirs: Any, user_data: object) -> None:
        def granted(time: float, *_args: object) -> None:
            self._federates.granted(federate, time)

        def asked(time: float, _result: object) -> None:
            federate.is_waiting = True
            federate.lane.request(time)
            federate.lane.release_thread()
            if time >= END_OF_TIME:
                self._probe.drop_lane(federate)

        hooks: Any = (granted,) if setter == GRANT else (lambda _now, time, *_: time, asked)
        ours = self._capi.ffi.callback(SIGNATURES[setter], self._probe.wrapped(theirs or (lambda *_: None), *hooks))
        self._kept.append(ours)
        getattr(self._capi.lib, setter)(federate.handle, ours, user_data, self._capi.ffi.NULL)
