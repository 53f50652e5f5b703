"""A follow-up is scheduled by the real clock, in ticks of 40 ms, so slow work lets a timeout overtake it. --ok: by env.now."""

import sys
import time

import simpy.rt

OK = "--ok" in sys.argv
order = []


def timeout(env):
    yield env.timeout(0.13)
    order.append("timeout")


def sender(env):
    yield env.timeout(0.1)
    behind = 0 if OK else (time.monotonic() - began - env.now) // 0.04 * 0.04
    yield env.timeout(max(behind, 0))
    order.append("reply")


began = time.monotonic()
env = simpy.rt.RealtimeEnvironment(strict=False)
env.process(timeout(env))
env.process(sender(env))
env.run()
print(*order)
