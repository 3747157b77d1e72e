"""mctx on Pgx at its best: a whole Gumbel search and its move in one jitted call, in bfloat16."""

import functools
import importlib.util
import itertools
import math
from collections.abc import Callable
from typing import Any

from benchmarks.peers import NAMES

WIDTH, DEPTH = 512, 3  # of the dense network
CHANNELS, BLOCKS, NECK = 128, 6, 8  # of the ResNet


def is_installed() -> bool:
    return all(map(importlib.util.find_spec, ("mctx", "pgx")))


def mover(game: str, kind: str, games: int, simulations: int, platform: str) -> Callable[[], object]:
    """A call that makes a move in every game, and waits for it."""
    import jax
    import mctx
    import pgx

    env = pgx.make(NAMES[game]["Pgx"])
    step, network = jax.vmap(env.step), functools.partial(_network, kind, env.num_actions)

    def recurrent(weights: Any, _: Any, action: Any, before: Any) -> Any:
        state = step(before, action)
        logits, value = network(weights, state.observation)
        return mctx.RecurrentFnOutput(
            reward=jax.numpy.take_along_axis(state.rewards, before.current_player[:, None], 1)[:, 0],
            discount=-1.0 * ~state.terminated,
            prior_logits=jax.numpy.where(state.legal_action_mask, logits, -1e9),
            value=value * ~state.terminated,
        ), state

    def move(weights: Any, key: Any, state: Any) -> Any:
        logits, value = network(weights, state.observation)
        root = mctx.RootFnOutput(prior_logits=logits, value=value, embedding=state)
        closed = ~state.legal_action_mask
        found = mctx.gumbel_muzero_policy(weights, key, root, recurrent, simulations, invalid_actions=closed)
        return step(state, found.action)

    with jax.default_device(jax.devices(platform)[0]):
        key = jax.random.PRNGKey(0)
        state = jax.jit(jax.vmap(env.init))(jax.random.split(key, games))
        compiled, weights = jax.jit(move), _weights(kind, env.observation_shape, env.num_actions)

    def call() -> None:
        nonlocal state
        state = jax.block_until_ready(compiled(weights, key, state))

    call()  # the next may compile again, for the types that this one returned
    return call


def _weights(kind: str, shape: tuple[int, ...], actions: int) -> list[Any]:
    """With the spread that torch gives its layers, so that the trees have the same shapes."""
    import jax
    import numpy as np

    sizes = [math.prod(shape), *[WIDTH] * DEPTH, actions + 1]
    convolutions = [(3, 3, shape[-1], CHANNELS), *[(3, 3, CHANNELS, CHANNELS)] * 2 * BLOCKS]
    by_kind: dict[str, list[Any]] = {
        "none": [],
        "dense": list(itertools.pairwise(sizes)),
        "resnet": [*convolutions, (1, 1, CHANNELS, NECK), (NECK * math.prod(shape[:-1]), actions + 1)],
    }
    rng = np.random.default_rng(0)
    return [
        [
            jax.numpy.asarray(rng.uniform(-1, 1, size) / math.sqrt(math.prod(layer[:-1])), "bfloat16")
            for size in (layer, layer[-1])
        ]
        for layer in by_kind[kind]
    ]


def _network(kind: str, actions: int, weights: list[Any], boards: Any) -> tuple[Any, Any]:
    import jax

    def convolved(x: Any, layer: Any) -> Any:
        order = ("NHWC", "HWIO", "NHWC")
        return jax.lax.conv_general_dilated(x, layer[0], (1, 1), "SAME", dimension_numbers=order) + layer[1]

    relu, x = jax.nn.relu, boards.astype("bfloat16")
    if kind == "none":
        return jax.numpy.zeros((len(x), actions)), jax.numpy.zeros(len(x))
    *body, (head, head_bias) = weights
    if kind == "resnet":
        x = convolved(x, body[0])
        for first, second in zip(body[1:-1:2], body[2:-1:2], strict=True):
            x = relu(x + convolved(relu(convolved(x, first)), second))
        x, body = relu(convolved(x, body[-1])), []
    x = x.reshape(len(x), -1)
    for matrix, bias in body:
        x = relu(x @ matrix + bias)
    output = (x @ head + head_bias).astype("float32")
    return output[:, :actions], output[:, -1]
