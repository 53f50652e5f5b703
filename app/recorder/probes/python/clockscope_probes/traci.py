"""TraCI: a lane for each connection. SUMO works while the step's command is out; listeners are the script's work.

Where SUMO has several clients, each mostly waits there for the others, and the lanes are the clients.
"""

from __future__ import annotations

import sys
from typing import Any
from weakref import WeakKeyDictionary

from .core import blocks, lanes, shared
from .core.lanes import AT_REST, ELSEWHERE, RESTARTS, Lane, script_name
from .core.probe import Probe, call_failed
from .core.process import notice, raised_in
from .core.stream import now
from .core.trips import Trips


class Clock:
    """SUMO's time in milliseconds, as it counts it. Asking for it at each step would cost a round trip."""

    def __init__(self, time: float, step: float) -> None:
        self.time = self.target = round(time * 1000)
        self.step = round(step * 1000)

    def advance(self, target: float) -> None:
        """With no target, SUMO adds a step to the last one that it was given, which may be long past."""
        self.target = round(target * 1000) if target else self.target + self.step
        self.time += max(-((self.time - self.target) // self.step), 0) * self.step


class Connection:
    def __init__(self, lane: Lane, port: int, *, is_called: bool) -> None:
        self.lane = lane
        # Over which SUMO passes from one client to the next. Those of pipes are positive.
        self.channel = -port
        # SUMO answers a client's first command of a step only when those before it in the order have made theirs.
        self.awaits_turn = False
        # Whether the lane is SUMO, which works inside the step's call, and not this client.
        self.is_called = is_called
        # None after a load, until it is asked for again.
        self.clock: Clock | None = None


def _name_of_trip() -> str:
    """The function of TraCI's that the program called, such as `vehicle.getSpeed`."""
    frame: Any = sys._getframe(3)
    while frame.f_back is not None and frame.f_code.co_name.startswith("_"):
        frame = frame.f_back
    # A domain inherits many of its functions, so its own name is asked for. A connection has none.
    return f"{getattr(frame.f_locals.get('self'), '_name', 'traci')}.{frame.f_code.co_name}"


def install(probe: Probe, module: Any) -> None:
    tc, send = module.tc, module.Connection._sendCmd
    connections: WeakKeyDictionary[object, Connection] = WeakKeyDictionary()
    trips = Trips()
    # By a command and its variable.
    names: dict[object, str] = {}

    def ask(connection: Any, variable: int) -> float:
        """Beneath the getters, which the program may be logging."""
        answer = send(connection, tc.CMD_GET_SIM_VARIABLE, variable, "")
        answer.readLength()
        answer.read("!BB")
        answer.readString()
        return float(answer.read("!Bd")[1])

    def before(self: Any, cmdID: int, varID: Any, _objID: object, *values: Any) -> object:
        if cmdID == tc.CMD_SIMSTEP:
            trips.tell()
            return step(self, values[1])
        if cmdID == tc.CMD_SETORDER:
            shared.state("sumo", _port_of(self), f"{values[1]} ", is_added=True)
            return None
        if cmdID == tc.CMD_CLOSE:
            trips.tell()
            if (known := connections.get(self)) is not None and not known.is_called:
                # Leaving, too, passes SUMO on to the next client.
                blocks.offer(known.lane, known.channel)
            probe.drop_lane(self)
            return None
        if cmdID == tc.CMD_LOAD or (cmdID, varID) == (tc.CMD_SET_SIM_VARIABLE, tc.CMD_LOAD_SIMSTATE):
            if self in connections:
                connections[self].clock = None
        # A subscription has its times in place of a variable.
        key = cmdID, None if type(varID) is tuple else varID
        if key not in names:
            names[key] = _name_of_trip()
        if (known := connections.get(self)) is not None and known.awaits_turn:
            blocks.block(known.lane, "its turn in SUMO", known.channel)
        return None if cmdID == tc.CMD_GETVERSION else (self, names[key], now())

    def step(self: Any, target: float) -> Connection | None:
        known = connections.get(self)
        clock = known.clock if known is not None else None
        if clock is None:
            clock = Clock(ask(self, tc.VAR_TIME), ask(self, tc.VAR_DELTA_T))
        known = connection_of(self)
        start, known.clock = clock.time, clock
        clock.advance(target)
        asked = (clock.time if clock.time > start else clock.target) / 1000
        if known.is_called:
            return known if known.lane.call(start / 1000, asked) else None
        blocks.offer(known.lane, known.channel)
        known.lane.request(asked)
        return known

    def connection_of(self: Any) -> Connection:
        """SUMO answers nobody until all its clients have given their order, so by its first answer they are known."""
        if id(self) in probe.lanes and self in connections:
            return connections[self]
        has_company = len(set((shared.stated("sumo", _port_of(self)) or "").split())) > 1
        if has_company:
            notice("SUMO has several clients, so its own work is counted as their coordination.")
        style = RESTARTS if has_company else RESTARTS | AT_REST | ELSEWHERE
        lane = probe.add_lane(self, _name_of_lane(self._label, has_company), style)
        known = connections[self] = Connection(lane, int(_port_of(self)), is_called=not has_company)
        if has_company:
            # The others can make no step until this one has asked for its first.
            lane.take_thread()
            lane.grant(0, is_initial=True)
        return known

    def after(known: Any, _result: object) -> None:
        if type(known) is tuple:
            connection, name, began = known
            took, own = now() - began, connection_of(connection)
            if own.awaits_turn:
                own.awaits_turn, took = False, 0
                blocks.unblock(own.lane, channel=own.channel)
            trips.add((lanes.working() or lanes.script_lane()) if own.is_called else own.lane, name, took)
        elif known.is_called:
            known.lane.come_back_at(known.clock.time / 1000)
        elif known.clock is not None:
            known.awaits_turn = True
            known.lane.take_thread()
            known.lane.grant(known.clock.time / 1000)

    def step_failed(known: object, error: BaseException) -> None:
        if isinstance(known, Connection) and known.is_called:
            call_failed(known.lane, error)
        elif type(known) is tuple and not isinstance(error, module.FatalTraCIError):
            # SUMO has answered that the command is wrong.
            after(known, None)

    def exchange_failed(known: Connection, error: BaseException) -> None:
        """Whichever command finds SUMO gone, it is SUMO that died."""
        if isinstance(error, module.FatalTraCIError) and known.is_called:
            raised_in(known.lane, error)

    probe.wrap(module.Connection, "_sendCmd", before, after, step_failed)
    probe.wrap(module.Connection, "_sendExact", lambda self: connections.get(self), None, exchange_failed)


def _name_of_lane(label: object, is_client: bool) -> str:
    if label in (None, "default"):
        return script_name() if is_client else "sumo"
    # Such as the number of an environment, which would not say what the lane is.
    has_words = any(letter.isalpha() for letter in str(label))
    return str(label) if has_words else f"{script_name() if is_client else 'sumo'} {label}"


def _port_of(connection: Any) -> str:
    return str(connection._socket.getpeername()[1])
