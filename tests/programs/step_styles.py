"""Home-made simulators: subclasses, several instances, a step's length for its time, and a coroutine."""

import asyncio
import time


class Part:
    def advance(self, *, dt):
        pass


class Pump(Part):
    def advance(self, *, dt):
        super().advance(dt=dt)
        time.sleep(0.04)


class Tank(Part):
    pass


async def log(now):
    await asyncio.sleep(0)


async def main():
    parts = [Tank(), Pump(), Tank()]
    for tick in range(1, 17):
        for part in parts:
            part.advance(dt=0.25)
        await log(tick * 0.25)


asyncio.run(main())
