"""TraCI: a lane for each connection. SUMO works while the step's command is out; listeners are the script's work."""

from __future__ import annotations

from typing import Any

from .core.lanes import Lane
from .core.probe import Probe, call_failed


class Clock:
    """SUMO's time in milliseconds, as it counts it. Asking for it at each step would cost a round trip."""

    def __init__(self, time: float, step: float) -> None:
        self.time = round(time * 1000)
        self.step = round(step * 1000)

    def after(self, target: float) -> int:
        """With no target it makes one step, and otherwise as many as it takes to get there."""
        steps = max(-((self.time - round(target * 1000)) // self.step), 0) if target else 1
        return self.time + steps * self.step


def install(probe: Probe, module: Any) -> None:
    tc, send = module.tc, module.Connection._sendCmd
    clocks: dict[Lane, Clock] = {}

    def ask(connection: Any, variable: int) -> float:
        """Beneath the getters, which the program may be logging."""
        answer = send(connection, tc.CMD_GET_SIM_VARIABLE, variable, "")
        answer.readLength()
        answer.read("!BB")
        answer.readString()
        return float(answer.read("!Bd")[1])

    def before(self: Any, cmdID: int, varID: int | None, _objID: object, *values: Any) -> tuple[Lane, int] | None:
        if cmdID == tc.CMD_SIMSTEP:
            return step(self, values[1])
        if cmdID in (tc.CMD_LOAD, tc.CMD_CLOSE) or (cmdID, varID) == (tc.CMD_SET_SIM_VARIABLE, tc.CMD_LOAD_SIMSTATE):
            if id(self) in probe.lanes:
                clocks.pop(probe.lanes[id(self)], None)
            if cmdID == tc.CMD_CLOSE:
                probe.drop_lane(self)
        return None

    def step(connection: Any, target: float) -> tuple[Lane, int] | None:
        lane = probe.lanes.get(id(connection))
        clock = clocks.get(lane) if lane is not None else None
        if clock is None:
            clock = Clock(ask(connection, tc.VAR_TIME), ask(connection, tc.VAR_DELTA_T))
        if lane is None:
            label = connection._label
            lane = probe.add_lane(connection, "sumo" if label in (None, "default") else str(label), may_share=False)
            lane.continues = True
        clocks[lane] = clock
        start, clock.time = clock.time, clock.after(target)
        return (lane, clock.time) if lane.call(start / 1000, clock.time / 1000) else None

    def after(stepped: tuple[Lane, int], _result: object) -> None:
        lane, reached = stepped
        lane.come_back(reached / 1000)

    probe.wrap(module.Connection, "_sendCmd", before, after, lambda stepped, error: call_failed(stepped[0], error))
