"""Steps that spend their time in three ways. The program counts the truth itself, and writes it to `shares.json`.

    python3 mixed_functions.py [FUNCTION]

The function that is named takes half as long.
"""

import ctypes
import json
import sys
import time

holding_the_lock = ctypes.PyDLL(None)


def in_python(seconds):
    until = time.perf_counter() + seconds
    while time.perf_counter() < until:
        pass


def in_c_with_the_lock(seconds):
    holding_the_lock.usleep(int(seconds * 1e6))


def asleep(seconds):
    time.sleep(seconds)


LENGTHS = {in_python: 0.010, in_c_with_the_lock: 0.006, asleep: 0.004}
spent = dict.fromkeys(LENGTHS, 0.0)


class Plant:
    def step(self, dt):
        for function, seconds in LENGTHS.items():
            began = time.perf_counter()
            function(seconds / 2 if function.__name__ in sys.argv else seconds)
            spent[function] += time.perf_counter() - began


plant = Plant()
for _ in range(200):
    plant.step(1)
with open("shares.json", "w") as file:
    json.dump({function.__name__: seconds / sum(spent.values()) for function, seconds in spent.items()}, file)
