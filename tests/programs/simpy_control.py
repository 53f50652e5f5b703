"""A sensor, a controller and a logger in real time. The controller replans now and then."""

import time

import simpy.rt

PERIOD = 0.1
REPLAN_AT = {3, 8, 13}


def sensor(env):
    for _ in range(17):
        time.sleep(0.005)
        yield env.timeout(PERIOD)


def controller(env):
    for tick in range(17):
        time.sleep(0.160 if tick in REPLAN_AT else 0.005)
        yield env.timeout(PERIOD)


def logger(env):
    for _ in range(4):
        time.sleep(0.005)
        yield env.timeout(4 * PERIOD)


env = simpy.rt.RealtimeEnvironment(factor=1.0, strict=False)
for process in (sensor, controller, logger):
    env.process(process(env))
env.run()
