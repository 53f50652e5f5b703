"""Weather feeds a power flow, which feeds a meter."""

import time

import mosaik
import mosaik_api_v3

META = {
    "type": "time-based",
    "models": {"Node": {"public": True, "params": [], "attrs": ["inflow", "outflow"]}},
}


class Stage(mosaik_api_v3.Simulator):
    def __init__(self):
        super().__init__(META)
        self.value = 0

    def init(self, sid, time_resolution, step_size, cost):
        self.step_size, self.cost = step_size, cost
        return self.meta

    def create(self, num, model):
        return [{"eid": f"node{i}", "type": model} for i in range(num)]

    def step(self, now, inputs, max_advance):
        time.sleep(self.cost)
        self.value += 1
        return now + self.step_size

    def get_data(self, outputs):
        return {eid: {"outflow": self.value} for eid in outputs}


def main():
    config = {name: {"python": "__main__:Stage"} for name in ("Weather", "PowerFlow", "Meter")}
    with mosaik.World(config, skip_greetings=True) as world:
        weather = world.start("Weather", step_size=4, cost=0.005).Node()
        flow = world.start("PowerFlow", step_size=2, cost=0.060).Node()
        meter = world.start("Meter", step_size=1, cost=0.005).Node()
        world.connect(weather, flow, ("outflow", "inflow"))
        world.connect(flow, meter, ("outflow", "inflow"))
        world.run(until=20, print_progress=False)


if __name__ == "__main__":
    main()
