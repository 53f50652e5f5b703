"""SimPy's `RealtimeEnvironment`, whose real clock is stopped while the gate holds it.

It is strict by default, and would otherwise raise "Simulation too slow for real time" after any pause.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from .core import gate
from .core.lanes import Clock
from .core.probe import Probe

# The program is left to catch up on a hold of up to this many seconds.
SHORT_HOLD = 0.01
# A strict environment raises once it is one unit of its time late, so that hold must also be within this share of one.
SHARE_OF_LIMIT = 0.25


def install(probe: Probe, module: Any, clock_of: Callable[[Any], Clock]) -> None:
    # For how long its thread had been held, when an environment was last looked at.
    held_before: WeakKeyDictionary[object, float] = WeakKeyDictionary()

    def started(env: Any, _result: object) -> None:
        held_before[env] = gate.held.total
        clock_of(env).pace(1, env.env_start)

    def stepping(env: Any) -> None:
        held = gate.held.total - held_before.get(env, gate.held.total)
        held_before[env] = gate.held.total
        keeps_real_time = env._factor > 0
        if keeps_real_time and held > min(SHORT_HOLD, env._factor * SHARE_OF_LIMIT):
            env.real_start += held
            clock_of(env).pace(1, env._now)

    for name in ("__init__", "sync"):
        probe.wrap(module.RealtimeEnvironment, name, lambda env, *_, **__: env, started)
    probe.wrap(module.RealtimeEnvironment, "step", stepping)
