"""A shooter with lists of bullets and enemies, written as for gymnasium alone.

vecsim check examples/shooter.py
"""

import math
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

WIDTH, HEIGHT = 12, 16


@dataclass
class Bullet:
    x: float
    y: float
    speed: float
    is_ours: bool


class Enemy:
    points = 1

    def __init__(self, x: float) -> None:
        self.x, self.y, self.health = x, 0.0, 1

    def act(self, game: "Shooter") -> None:
        self.y += 0.25


class Diver(Enemy):
    points = 2

    def act(self, game: "Shooter") -> None:
        self.x += math.copysign(0.25, game.x - self.x)
        self.y += 0.5


class Gunner(Enemy):
    points = 3

    def __init__(self, x: float) -> None:
        super().__init__(x)
        self.health, self.cooldown = 2, 4

    def act(self, game: "Shooter") -> None:
        super().act(game)
        self.cooldown -= 1
        if self.cooldown == 0:
            game.bullets.append(Bullet(self.x, self.y + 1, 0.75, is_ours=False))
            self.cooldown = 10


class Shooter(gymnasium.Env):
    """The actions are to wait, go left, go right and fire."""

    def __init__(self) -> None:
        self.observation_space = spaces.Box(0, 4, (HEIGHT, WIDTH), np.uint8)
        self.action_space = spaces.Discrete(4)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.x, self.lives = WIDTH // 2, 3
        self.bullets: list[Bullet] = []
        self.enemies: list[Enemy] = []
        return self.picture(), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        self.x = min(max(self.x + (action == 2) - int(action == 1), 0), WIDTH - 1)
        if action == 3:
            self.bullets.append(Bullet(self.x, HEIGHT - 2, -1.0, is_ours=True))
        if self.np_random.random() < 0.2:
            kind = [Enemy, Diver, Gunner][self.np_random.integers(3)]
            self.enemies.append(kind(self.np_random.uniform(0, WIDTH - 1)))
        for enemy in self.enemies:
            enemy.act(self)

        reward = 0
        for bullet in list(self.bullets):
            bullet.y += bullet.speed
            hit = next(
                (each for each in self.enemies if math.dist((each.x, each.y), (bullet.x, bullet.y)) < 1), None
            )
            if bullet.is_ours and hit is not None:
                hit.health -= 1
                reward += hit.points * (hit.health == 0)
            elif not bullet.is_ours and bullet.y >= HEIGHT - 1 and abs(bullet.x - self.x) < 1:
                self.lives -= 1
            elif 0 <= bullet.y < HEIGHT:
                continue
            self.bullets.remove(bullet)

        self.lives -= sum(enemy.y >= HEIGHT - 1 for enemy in self.enemies)
        self.enemies = [enemy for enemy in self.enemies if enemy.health > 0 and enemy.y < HEIGHT - 1]
        return self.picture(), reward, self.lives <= 0, False, {"enemies": len(self.enemies)}

    def picture(self) -> np.ndarray:
        cells = np.zeros((HEIGHT, WIDTH), np.uint8)
        for bullet in self.bullets:
            cells[min(int(bullet.y), HEIGHT - 1), int(bullet.x)] = 2 if bullet.is_ours else 3
        for enemy in self.enemies:
            cells[int(enemy.y), int(enemy.x)] = 4
        cells[-1, self.x] = 1
        return cells
