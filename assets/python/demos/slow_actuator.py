"""A real keyboard that takes 10 ms to answer, so the scripted model's phases are extended.

clockscope serve slow_actuator.ron --window
python slow_actuator.py
"""

import sys
import time

from clockscope import DEFAULT_ADDRESS, Ask, Client


def answer(ask: Ask) -> bool:
    time.sleep(0.010)
    return "thumb" not in ask.features


if __name__ == "__main__":
    with Client("keyboard", sys.argv[1] if len(sys.argv) > 1 else DEFAULT_ADDRESS, on_ask=answer) as clock:
        while True:
            clock.wait_for_message()
