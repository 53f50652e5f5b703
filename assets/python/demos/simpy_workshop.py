"""A SimPy model under the shared clock: one machine works through a scripted customer's orders.

pip install simpy
clockscope serve simpy_workshop.ron --window
python simpy_workshop.py
"""

import math
import sys

import simpy
from simpy.events import ProcessGenerator

from clockscope import DEFAULT_ADDRESS, MS, Client


def fulfil(env: simpy.Environment, machine: simpy.Resource, clock: Client) -> ProcessGenerator:
    with machine.request() as turn:
        yield turn
        began = clock.now
        yield env.timeout(150 * MS)
        clock.phase("machining", start=began, planned=150 * MS)
        clock.send("customer", "delivered")


def run(clock: Client) -> None:
    """SimPy counts in nanoseconds here, and never goes past the time granted."""
    env = simpy.Environment()
    machine = simpy.Resource(env)
    while True:
        if clock.now > env.now:
            env.run(until=clock.now)
        for _order in clock.inbox:
            env.process(fulfil(env, machine, clock))
        while env.peek() <= clock.now:
            env.step()
        if math.isinf(env.peek()):
            clock.wait_for_message()
        else:
            clock.wait_until(int(env.peek()), wake=True)


if __name__ == "__main__":
    with Client("workshop", sys.argv[1] if len(sys.argv) > 1 else DEFAULT_ADDRESS) as client:
        run(client)
