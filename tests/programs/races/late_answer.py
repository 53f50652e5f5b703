"""A model extends its preparation when the hand has not answered by the next cycle. --ok: it waits for the answer."""

import queue
import sys
import threading
import time

OK = "--ok" in sys.argv
commands, answered = queue.Queue(), threading.Event()


class Hand:
    def step(self, now):
        time.sleep(0.001)
        answered.set()


class Model:
    presses, is_preparing = 0, False

    def step(self, now):
        if not self.is_preparing:
            answered.clear()
            commands.put(now)
            self.is_preparing = True
            time.sleep(0.03)
        elif answered.wait(None if OK else 0):
            self.presses, self.is_preparing = self.presses + 1, False
        else:
            time.sleep(0.005)


def serve(hand):
    for now in iter(commands.get, None):
        hand.step(now)


thread = threading.Thread(target=serve, args=[Hand()])
thread.start()
model, cycle = Model(), 0
while model.presses < 5:
    cycle += 1
    model.step(cycle / 20)
commands.put(None)
thread.join()
print("five presses took", cycle * 50, "ms")
