"""Three workers step their physics when a slow parent tells them to, over pipes or, with `queues`, over queues."""

import multiprocessing
import sys
import time

import mujoco


def worker(receive, send):
    model = mujoco.MjModel.from_xml_string('<mujoco model="ball"/>')
    data = mujoco.MjData(model)
    while receive():
        mujoco.mj_step(model, data)
        send(data.time)


def connect():
    """The parent's functions to receive and to send, and the worker's."""
    if "queues" in sys.argv:
        up, down = multiprocessing.Queue(), multiprocessing.Queue()
        return (up.get, down.put), (down.get, up.put)
    return [(end.recv, end.send) for end in multiprocessing.Pipe()]


if __name__ == "__main__":
    ours, theirs = zip(*(connect() for _ in range(3)))
    workers = [multiprocessing.Process(target=worker, args=ends) for ends in theirs]
    for process in workers:
        process.start()
    for _ in range(20):
        time.sleep(0.1)
        for _, send in ours:
            send(True)
        for receive, _ in ours:
            receive()
    for (_, send), process in zip(ours, workers):
        send(False)
        process.join()
