"""Many short-lived customers queue for one teller, who is a method."""

from simpy import Environment, Resource


class Bank:
    def __init__(self, env):
        self.env, self.counter, self.served = env, Resource(env), 0

    def door(self):
        for _ in range(300):
            self.env.process(self.customer())
            yield self.env.timeout(1)

    def customer(self):
        with self.counter.request() as turn:
            yield turn
            yield self.env.timeout(3)
            self.served += 1


bank = Bank(Environment())
bank.env.process(bank.door())
bank.env.run()
print(bank.served, "served by", bank.env.now)
