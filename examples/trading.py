"""Buys and sells one stock, at prices that pandas reads from a CSV file, and keeps a log of its trades.

vecsim check examples/trading.py
"""

from collections import deque
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import pandas as pd
from gymnasium import spaces

PRICES = Path(__file__).with_name("prices.csv")
WINDOW, DAYS, FEE = 5, 40, 0.001


class InsufficientFunds(Exception):
    pass


class Account:
    def __init__(self, cash: float) -> None:
        self.cash, self.lots = cash, deque[float]()

    def buy(self, price: float) -> None:
        if self.cash < price * (1 + FEE):
            raise InsufficientFunds(f"{self.cash:.2f} is too little")
        self.cash -= price * (1 + FEE)
        self.lots.append(price)

    def sell(self, price: float) -> float:
        """Gives the profit on the oldest lot."""
        cost = self.lots.popleft()
        self.cash += price * (1 - FEE)
        return price - cost


class Trading(gymnasium.Env):
    """The actions are to hold, buy and sell. The file's prices are made up."""

    def __init__(self, path: str | Path = PRICES) -> None:
        self.frame = pd.read_csv(path, parse_dates=["date"])
        self.prices = self.frame["close"].to_numpy()
        self.observation_space = spaces.Box(-np.inf, np.inf, (WINDOW + 1,), np.float32)
        self.action_space = spaces.Discrete(3)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.start = self.day = int(self.np_random.integers(WINDOW, len(self.prices) - DAYS))
        self.account = Account(500.0)
        self.trades: list[dict[str, Any]] = []
        return self.observation(), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        before, price = self.worth(), self.prices[self.day]
        try:
            if action == 1:
                self.account.buy(price)
                self.trades.append({"day": self.day, "side": "buy", "price": price, "profit": 0.0})
            elif action == 2:
                self.trades.append(
                    {"day": self.day, "side": "sell", "price": price, "profit": self.account.sell(price)}
                )
        except (InsufficientFunds, IndexError):
            pass
        self.day += 1
        sales = [trade for trade in self.trades if trade["side"] == "sell"]
        info = {"trades": len(self.trades), "wins": sum(trade["profit"] > 0 for trade in sales)}
        return self.observation(), self.worth() - before, False, self.day - self.start >= DAYS, info

    def worth(self) -> float:
        return float(self.account.cash + len(self.account.lots) * self.prices[self.day])

    def observation(self) -> np.ndarray:
        recent = self.prices[self.day - WINDOW : self.day] / self.prices[self.day] - 1
        return np.append(recent, len(self.account.lots)).astype(np.float32)
