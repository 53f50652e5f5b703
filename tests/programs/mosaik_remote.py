"""A source in this process feeds a sink in another.

With the argument `hang`, the sink stops at 6 s. With `slow-source` it is quick, and the source keeps the scheduler busy.
With `unreached`, the sink has no probe in it, as if it were in another language.
"""

import sys
import threading
import time

import mosaik_api_v3

META = {"type": "time-based", "models": {"Node": {"public": True, "params": [], "attrs": ["inflow", "outflow"]}}}


def wait_for_database():
    threading.Event().wait()


class Stage(mosaik_api_v3.Simulator):
    def __init__(self):
        super().__init__(META)

    def init(self, sid, time_resolution, cost=0, period=1, hangs_at=None):
        self.cost, self.period, self.hangs_at = cost, period, hangs_at
        return self.meta

    def create(self, num, model):
        return [{"eid": "node", "type": model}]

    def step(self, now, inputs, max_advance):
        if now == self.hangs_at:
            wait_for_database()
        time.sleep(self.cost)
        self.outflow = 10.0 * now
        return now + self.period

    def get_data(self, outputs):
        return {"node": {"outflow": self.outflow}}


def main():
    import mosaik

    flags = "-E" if "unreached" in sys.argv else ""
    config = {"Source": {"python": "__main__:Stage"}, "Sink": {"cmd": f"%(python)s {flags} {__file__} %(addr)s"}}
    with mosaik.World(config, {"addr": ("127.0.0.1", 0), "start_timeout": 60}, skip_greetings=True) as world:
        costs = (0.1, 0.005) if "slow-source" in sys.argv else (0, 0.05)
        source = world.start("Source", cost=costs[0]).Node()
        sink = world.start("Sink", cost=costs[1], hangs_at=6 if "hang" in sys.argv else None).Node()
        world.connect(source, sink, ("outflow", "inflow"))
        world.run(until=15, print_progress=False, lazy_stepping="slow-source" not in sys.argv)


if __name__ == "__main__":
    if any(":" in argument for argument in sys.argv[1:]):
        mosaik_api_v3.start_simulation(Stage(), configure_logging=False)
    else:
        main()
