"""Does what its arguments name, one after another, and says what came of each."""

import atexit
import multiprocessing
import os
import resource
import shutil
import signal
import subprocess
import sys
import threading
import time

import simpy

RECORDER = os.environ.get("CLOCKSCOPE_RECORDER")


class Engine:
    total = 0

    def step(self, dt, then=None):
        self.total += dt
        return then() if then else self.total


def steps(count=5):
    engine = Engine()
    return [engine.step(1) for _ in range(count)][-1]


def many_steps():
    return steps(12_000)


def simpy_run():
    def ticker(env, period):
        while True:
            yield env.timeout(period)
            order.append(period)

    env, order = simpy.Environment(), []
    for period in (2, 3):
        env.process(ticker(env, period))
    env.run(10)
    return order


def fork():
    def in_step():
        if os.fork() == 0:
            os._exit(steps())
        return os.wait()[1]

    return Engine().step(1, in_step)


def pool():
    with multiprocessing.get_context("fork").Pool(2) as workers:
        return workers.map(steps, [2, 3, 4])


def threads():
    results = []
    started = [threading.Thread(target=lambda: results.append(steps())) for _ in range(3)]
    for thread in started:
        thread.start()
    for thread in started:
        thread.join()
    return results


def fail():
    raise ValueError("the valve is stuck")


def thread_raises():
    thread = threading.Thread(target=lambda: Engine().step(1, fail), name="worker")
    thread.start()
    thread.join()


def caught_error():
    try:
        Engine().step(1, fail)
    except ValueError as error:
        return repr(error)


def own_signal():
    heard = []
    signal.signal(signal.SIGUSR1, lambda *_: heard.append(steps()))
    Engine().step(1, lambda: signal.raise_signal(signal.SIGUSR1))
    return heard


def child_is_killed():
    return subprocess.run(["sh", "-c", "kill -9 $$"]).returncode


def caught_exit():
    try:
        Engine().step(1, lambda: sys.exit(4))
    except SystemExit as error:
        return error.code


def close_descriptors():
    os.closerange(3, 4096)
    return steps()


def lose_our_folder():
    if RECORDER:
        shutil.rmtree(RECORDER, ignore_errors=True)
    return steps()


def lose_the_recorder():
    if RECORDER and os.path.exists(f"{RECORDER}/alive"):
        os.remove(f"{RECORDER}/alive")
        time.sleep(0.3)
    return steps()


def break_the_probe():
    if lanes := sys.modules.get("clockscope_probes.core.lanes"):
        lanes.pack_call = None
    return steps()


def no_room():
    """Each file that a process writes is limited, and its stream is larger."""
    if os.fork() == 0:
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        os._exit(steps())
    return os.wait()[1]


def nothing():
    pass


def exit():
    sys.exit("it went wrong")


def raise_exit():
    raise SystemExit(6)


def raise_in_step():
    Engine().step(1, fail)


def sudden_exit():
    Engine().step(1, lambda: os._exit(5))


def get_killed():
    Engine().step(1, lambda: os.kill(os.getpid(), signal.SIGTERM))


def become_another():
    os.execvp("echo", ["echo", "another program"])


def keep(text):
    with open("own.txt", "a") as own:
        print(text, file=own)


os.dup2(os.open("stderr.txt", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
atexit.register(keep, "the end")
steps()
for deed in sys.argv[1:]:
    result = globals()[deed]()
    print(deed, result, flush=True)
    keep(result)
