"""TraCI: a lane for each connection. SUMO works while the step's command is out; listeners are the script's work.

Where SUMO has several clients, each mostly waits there for the others, and the lanes are the clients.
"""

from __future__ import annotations

from typing import Any
from weakref import WeakKeyDictionary

from .core.lanes import RESTARTS, Lane, script_name, shared_path
from .core.probe import Probe, call_failed
from .core.process import notice, raised_in


class Clock:
    """SUMO's time in milliseconds, as it counts it. Asking for it at each step would cost a round trip."""

    def __init__(self, time: float, step: float) -> None:
        self.time = round(time * 1000)
        self.step = round(step * 1000)

    def after(self, target: float) -> int:
        """With no target it makes one step, and otherwise as many as it takes to get there."""
        steps = max(-((self.time - round(target * 1000)) // self.step), 0) if target else 1
        return self.time + steps * self.step


class Connection:
    def __init__(self, lane: Lane, *, is_called: bool) -> None:
        self.lane = lane
        # Whether the lane is SUMO, which works inside the step's call, and not this client.
        self.is_called = is_called
        # None after a load, until it is asked for again.
        self.clock: Clock | None = None


def install(probe: Probe, module: Any) -> None:
    tc, send = module.tc, module.Connection._sendCmd
    connections: WeakKeyDictionary[object, Connection] = WeakKeyDictionary()

    def ask(connection: Any, variable: int) -> float:
        """Beneath the getters, which the program may be logging."""
        answer = send(connection, tc.CMD_GET_SIM_VARIABLE, variable, "")
        answer.readLength()
        answer.read("!BB")
        answer.readString()
        return float(answer.read("!Bd")[1])

    def before(self: Any, cmdID: int, varID: int | None, _objID: object, *values: Any) -> Connection | None:
        if cmdID == tc.CMD_SIMSTEP:
            return step(self, values[1])
        if cmdID == tc.CMD_SETORDER:
            with open(_orders_path(self), "a", encoding="utf-8") as orders:
                orders.write(f"{values[1]} ")
        elif cmdID == tc.CMD_CLOSE:
            probe.drop_lane(self)
        elif cmdID == tc.CMD_LOAD or (cmdID, varID) == (tc.CMD_SET_SIM_VARIABLE, tc.CMD_LOAD_SIMSTATE):
            if self in connections:
                connections[self].clock = None
        return None

    def step(self: Any, target: float) -> Connection | None:
        known = connections.get(self)
        clock = known.clock if known is not None else None
        if clock is None:
            clock = Clock(ask(self, tc.VAR_TIME), ask(self, tc.VAR_DELTA_T))
        if known is None or id(self) not in probe.lanes:
            known = connections[self] = connect(self)
        start, clock.time, known.clock = clock.time, clock.after(target), clock
        if known.is_called:
            return known if known.lane.call(start / 1000, clock.time / 1000) else None
        known.lane.request(clock.time / 1000)
        return known

    def connect(self: Any) -> Connection:
        """SUMO answers nobody until all its clients have given their order, so by now they are known."""
        has_company = _has_company(self)
        if has_company:
            notice("SUMO has several clients, so its own work is counted as their coordination.")
        unlabelled = script_name() if has_company else "sumo"
        lane = probe.add_lane(self, unlabelled if self._label in (None, "default") else str(self._label), RESTARTS)
        return Connection(lane, is_called=not has_company)

    def after(known: Connection, _result: object) -> None:
        if known.is_called:
            known.lane.come_back()
        elif known.clock is not None:
            known.lane.take_thread()
            known.lane.grant(known.clock.time / 1000)

    def step_failed(known: Connection, error: BaseException) -> None:
        if known.is_called:
            call_failed(known.lane, error)

    def exchange_failed(known: Connection, error: BaseException) -> None:
        """Whichever command finds SUMO gone, it is SUMO that died."""
        if isinstance(error, module.FatalTraCIError) and known.is_called:
            raised_in(known.lane, error)

    probe.wrap(module.Connection, "_sendCmd", before, after, step_failed)
    probe.wrap(module.Connection, "_sendExact", lambda self: connections.get(self), None, exchange_failed)


def _orders_path(connection: Any) -> str:
    return shared_path("sumo", str(connection._socket.getpeername()[1]))


def _has_company(connection: Any) -> bool:
    try:
        with open(_orders_path(connection), encoding="utf-8") as orders:
            return len(set(orders.read().split())) > 1
    except FileNotFoundError:
        return False
