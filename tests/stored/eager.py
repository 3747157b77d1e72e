"""A policy for the courier: it takes every parcel that it finds, and otherwise drifts one way."""


def choose(board, legal, weights, random):
    return 2 if legal[2] else int(random.random() < 0.75)
