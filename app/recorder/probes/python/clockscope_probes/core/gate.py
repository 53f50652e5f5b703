"""Where a lane waits before its step, while the recorder has closed the gate. Only its own thread waits."""

from __future__ import annotations

import itertools
import threading
from struct import Struct
from time import sleep

from .. import is_recorder_there
from .stream import ANSWER_BYTES, ARRIVE, head, now, pack_arrive, stream
from .usage import thread_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .lanes import Lane

# In seconds. An answer usually comes at once, or else after a long pause.
SHORTEST_SLEEP = 0.000_05
LONGEST_SLEEP = 0.002
LOOK_FOR_RECORDER = 100_000_000
# A sleep ends a little late, so the last nanoseconds before a step is due are counted out.
SPIN = 150_000
FOR_REAL_CLOCK = 1

_ANSWER = Struct("<QddqqddQ")
_tickets = itertools.count(1)
_free_answers = list(range(1, 256))
# Called while a lane is held, to see if the recorder wants to know where everyone is.
while_held: list[Callable[[], None]] = []


class _Held(threading.local):
    # The seconds for which this thread has waited for answers.
    total = 0.0


held = _Held()


class Pass:
    """Lets the steps from one time until another through with no question."""

    def __init__(self, answer: tuple[int, float, float, int, int, float, float, int]) -> None:
        given, self.start, self.until, delay, self.pace_wall, self.pace_time, self.pace_rate, _ticket = answer
        self.gate = given & 0xFF
        self.is_for_whole_clock = given > 0xFF
        self.delay = delay / 1e9


def wait(lane: Lane, start: float, end: float, caller: Lane | None) -> float:
    """Returns when the step may begin. Gives the seconds that are to be added to it."""
    while gate := stream.control[0]:
        permit = lane.permit if lane.permit is not None and lane.permit.gate == gate else None
        if permit is None and lane.clock is not None:
            permit = lane.clock.permit
        # A time that is not known is NaN, which passes.
        if (
            permit is None
            or permit.gate != gate
            or start < permit.start
            or start >= permit.until
            or end >= permit.until
        ):
            permit = _ask(lane, start, end, caller)
        if permit is None:
            break
        if not permit.is_for_whole_clock:
            # So that it asks again if its time goes back, as it does in a new episode.
            permit.start = start
        if not permit.pace_rate or _keep_pace(lane, start, end, caller, permit):
            return permit.delay
    return 0.0


def _arrive(lane: Lane, start: float, end: float, caller: Lane | None, flags: int, ticket: int) -> None:
    first = head(ARRIVE, 7, lane.number, flags)
    stream.write(pack_arrive(first, start, end, caller.number if caller else 0, thread_number(), ticket, now()))


class _Waiting:
    """Sleeps, and notices a recorder that has gone."""

    def __init__(self) -> None:
        self._looked = now()

    def sleep(self, seconds: float) -> None:
        sleep(seconds)
        for action in while_held:
            action()
        if now() - self._looked > LOOK_FOR_RECORDER:
            self._looked = now()
            if not is_recorder_there():
                stream.close()


def _ask(lane: Lane, start: float, end: float, caller: Lane | None) -> Pass | None:
    """None if the gate has opened meanwhile, or the lane is no longer ours, as in a child that was forked."""
    answers, waiting, pause, place = stream.map, _Waiting(), SHORTEST_SLEEP, 0
    lane.is_held, arrived = True, now()
    try:
        while answers is not None and stream.control[0] and lane.is_open:
            if not place and _free_answers:
                place = _free_answers.pop()
                ticket = next(_tickets) << 8 | place
                _arrive(lane, start, end, caller, 0, ticket)
            # The ticket is written last, so the rest is read again once that is there.
            if place and _ANSWER.unpack_from(answers, place * ANSWER_BYTES)[-1] == ticket:
                permit = Pass(_ANSWER.unpack_from(answers, place * ANSWER_BYTES))
                holder = lane.clock if permit.is_for_whole_clock and lane.clock is not None else lane
                lane.permit = None
                holder.permit = permit
                return permit
            waiting.sleep(pause)
            pause = min(pause * 1.2, LONGEST_SLEEP)
        return None
    finally:
        lane.is_held = False
        held.total += (now() - arrived) / 1e9
        if place:
            _free_answers.append(place)


def _keep_pace(lane: Lane, start: float, end: float, caller: Lane | None, permit: Pass) -> bool:
    """Waits until the step is due. False if an order has come meanwhile."""
    due = permit.pace_wall + (start - permit.pace_time) * permit.pace_rate
    if not now() < due:
        return True
    _arrive(lane, start, end, caller, FOR_REAL_CLOCK, 0)
    waiting = _Waiting()
    while (left := due - now()) > 0:
        if stream.control[0] != permit.gate:
            return False
        if left > SPIN:
            waiting.sleep(min((left - SPIN) / 1e9, LONGEST_SLEEP))
    return True
