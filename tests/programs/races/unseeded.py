"""A meter adds unseeded noise from the fifth second on, so no two runs agree. --ok: it is seeded."""

import random
import sys

import mosaik
import mosaik_api_v3

noise = random.Random(7 if "--ok" in sys.argv else None)


class Part(mosaik_api_v3.Simulator):
    def __init__(self):
        super().__init__(
            {"type": "time-based", "models": {"Part": {"public": True, "params": [], "attrs": ["given", "watts"]}}}
        )
        self.watts = 0.0

    def create(self, num, model):
        return [{"eid": "part", "type": model}]

    def step(self, time, inputs, max_advance):
        self.watts = self.work(time, sum(inputs.get("part", {}).get("given", {}).values()))
        return time + 1

    def get_data(self, outputs):
        return {"part": {"watts": self.watts}}


class Panel(Part):
    def work(self, time, given):
        return 100.0 * time


class Meter(Part):
    def work(self, time, given):
        return given + (noise.gauss(0, 1) if time >= 5 else 0)


class Bill(Part):
    def work(self, time, given):
        return self.watts + given


kinds = {name: {"python": f"__main__:{name}"} for name in ("Panel", "Meter", "Bill")}
with mosaik.World(kinds, {"addr": ("127.0.0.1", 0)}, skip_greetings=True, configure_logging=False) as world:
    panel, meter, bill = (world.start(name, sim_id=name.lower()).Part() for name in kinds)
    world.connect(panel, meter, ("watts", "given"))
    world.connect(meter, bill, ("watts", "given"))
    world.run(until=10, print_progress=False)
