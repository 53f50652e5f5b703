"""A source in this process feeds a sink in another. With the argument `hang`, the sink stops at 6 s."""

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

    def init(self, sid, time_resolution, cost=0, hangs_at=None):
        self.cost, self.hangs_at = cost, hangs_at
        return self.meta

    def create(self, num, model):
        return [{"eid": "node", "type": model}]

    def step(self, now, inputs, max_advance):
        if now == self.hangs_at:
            wait_for_database()
        time.sleep(self.cost)
        return now + 1

    def get_data(self, outputs):
        return {"node": {"outflow": 1}}


def main():
    import mosaik

    config = {"Source": {"python": "__main__:Stage"}, "Sink": {"cmd": f"%(python)s {__file__} %(addr)s"}}
    with mosaik.World(config, {"addr": ("127.0.0.1", 0), "start_timeout": 60}, skip_greetings=True) as world:
        source = world.start("Source").Node()
        sink = world.start("Sink", cost=0.05, hangs_at=6 if "hang" in sys.argv else None).Node()
        world.connect(source, sink, ("outflow", "inflow"))
        world.run(until=15, print_progress=False)


if __name__ == "__main__":
    if any(":" in argument for argument in sys.argv[1:]):
        mosaik_api_v3.start_simulation(Stage(), configure_logging=False)
    else:
        main()
