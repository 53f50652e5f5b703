"""A home-made reactor model. At 7 s it waits for a valve that never answers."""

import threading
import time


class Reactor:
    def __init__(self):
        self.pressure = 1.0
        self.valve_opened = threading.Event()

    def wait_for_valve(self):
        self.valve_opened.wait()

    def step(self, t):
        time.sleep(0.010)
        self.pressure += 0.5
        if self.pressure > 4.5:
            self.wait_for_valve()


if __name__ == "__main__":
    reactor = Reactor()
    for second in range(20):
        reactor.step(float(second))
