"""Makes five steps, and in the sixth does what its argument says."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import time


def say_where_we_are():
    with open("pids.new", "w") as file:
        file.write(" ".join(map(str, [os.getpid(), *children])))
    os.rename("pids.new", "pids")


def hold_the_lock():
    say_where_we_are()
    ctypes.PyDLL(None).sleep(600)


def refuse_to_end():
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    children.append(subprocess.Popen(["sleep", "600"], start_new_session=True, env={"PATH": os.environ["PATH"]}).pid)
    wait_for_ever()


def wait_for_ever():
    say_where_we_are()
    threading.Event().wait()


def divide_by_zero():
    return 1 / 0


def touch_nothing():
    ctypes.string_at(0)


def get_killed():
    os.kill(os.getpid(), signal.SIGKILL)


def give_up():
    sys.exit(7)


def close_descriptors():
    os.closerange(3, 4096)
    with open("own.txt", "w") as own:
        time.sleep(1.5)
        own.write("only this")


def fork_twice():
    for _ in range(2):
        if os.fork() == 0:
            other = Engine()
            for second in range(4):
                other.step(second)
            os._exit(0)
        os.wait()


def flood():
    other = Engine()
    for second in range(100_000):
        other.step(second)


class Engine:
    def step(self, t, then=None):
        if then:
            globals()[then]()


children = []
engine = Engine()
for second in range(8):
    engine.step(second, sys.argv[1] if second == 5 else None)
print("done")
