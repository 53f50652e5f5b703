"""Ways to drive one small model, in which the server or else the script is slow. The argument names one."""

import sys
import time

import simpy


def source(env, queue):
    for job in range(8):
        yield env.timeout(1)
        queue.put(job)


def server(env, queue, cost):
    while True:
        yield queue.get()
        time.sleep(cost)


def model(cost):
    env = simpy.Environment()
    queue = simpy.Store(env)
    env.process(source(env, queue))
    env.process(server(env, queue, cost))
    return env


def replications():
    for _ in range(3):
        model(0.03).run()


def in_pieces():
    env = model(0)
    for until in range(1, 10):
        env.run(until)
        time.sleep(0.08)


def event_by_event():
    env = model(0)
    while env.peek() < 10:
        env.step()
        time.sleep(0.02)


class Plant:
    def __init__(self):
        self.env = model(0.08)

    def step(self, t):
        self.env.run(t)


def inside_a_step():
    plant = Plant()
    for second in range(1, 10):
        plant.step(second)


def livelock():
    def poller(env):
        yield env.timeout(3)
        while True:
            time.sleep(0.001)
            yield env.timeout(0)

    env = model(0)
    env.process(poller(env))
    env.run()


globals()[sys.argv[1]]()
