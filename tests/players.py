"""Functions of the batch, for tests of opponents."""

import numpy as np
from helpers import HEADERS, host

CHECKSUM = HEADERS / "checksum.h"  # plays as `checksum` does


def checksum(boards, legal, players, active):
    boards, players, active = host(boards).astype(int).reshape(len(boards), -1), host(players), host(active)
    choice = (players + boards @ np.arange(1, boards.shape[1] + 1)) & 1023
    if legal is None:
        return (choice % 4 / 4)[:, None]
    legal = host(legal)
    nth = (legal.cumsum(axis=1) > (choice % legal.sum(axis=1))[:, None]).argmax(axis=1)
    return np.where(active, np.where(choice % 23 == 22, choice % 3 * legal.shape[1] // 2, nth), -7)


def first_legal(boards, legal):
    return (legal * 1).argmax(1)


def perfect(boards, legal):
    """In the duel."""
    return (boards[:, 0].astype(int) % 4 - 1).clip(0)
