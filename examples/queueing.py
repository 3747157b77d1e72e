"""Routes each arriving customer to one of some servers. The simulation is a heap of events.

vecsim check examples/queueing.py
"""

import heapq
from collections import deque
from dataclasses import dataclass, field
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces


@dataclass
class Customer:
    arrived: float
    work: float


class Server:
    def __init__(self, rate: float) -> None:
        self.rate, self.queue = rate, deque[Customer]()


@dataclass(order=True)
class Event:
    time: float
    server: Server | None = field(default=None, compare=False)  # that has finished, unless a customer arrives


class Queueing(gymnasium.Env):
    """The reward is minus the time that those who have just left spent in the system."""

    def __init__(self, rates: tuple[float, ...] = (0.6, 0.4, 0.2), closing_time: float = 100.0) -> None:
        self.rates, self.closing_time = rates, closing_time
        self.observation_space = spaces.Box(0, np.inf, (len(rates),), np.float32)
        self.action_space = spaces.Discrete(len(rates))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.now, self.servers = 0.0, [Server(rate) for rate in self.rates]
        self.events: list[Event] = []
        return self.lengths(), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        server = self.servers[action]
        server.queue.append(Customer(self.now, self.np_random.uniform(0.5, 1.5)))
        if len(server.queue) == 1:
            self.serve(server)
        heapq.heappush(self.events, Event(self.now + self.np_random.uniform(0, 2)))

        waits = []
        while True:
            event = heapq.heappop(self.events)
            self.now = event.time
            if event.server is None:
                break
            waits.append(self.now - event.server.queue.popleft().arrived)
            if event.server.queue:
                self.serve(event.server)
        return self.lengths(), -sum(waits), False, self.now > self.closing_time, {"served": len(waits)}

    def serve(self, server: Server) -> None:
        heapq.heappush(self.events, Event(self.now + server.queue[0].work / server.rate, server))

    def lengths(self) -> np.ndarray:
        return np.array([len(server.queue) for server in self.servers], np.float32)
