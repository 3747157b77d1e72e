"""mctx's search of a maze. JAX is imported by the call, which must come in a process of its own."""

import functools

import numpy as np


def by_mctx(method, maze, logits, values, rooms, simulations, discount):
    import jax

    jax.config.update("jax_platforms", "cpu")
    import mctx

    maze, logits, values = jax.tree.map(jax.numpy.asarray, (maze, logits, values))
    masked = jax.numpy.where(maze["is_open"], logits, np.finfo(np.float32).min)

    def recurrent(_, key, action, room):
        after = maze["leads"][room, action]
        sign = jax.numpy.where(maze["movers"][after] == maze["movers"][room], discount, -discount)
        goes_on = ~maze["is_last"][after]
        output = mctx.RecurrentFnOutput(
            reward=maze["pays"][room, action],
            discount=sign * goes_on,
            prior_logits=masked[after],
            value=values[after],
        )
        return output, after

    policy = {
        "gumbel": functools.partial(mctx.gumbel_muzero_policy, gumbel_scale=0.0),
        "puct": functools.partial(mctx.muzero_policy, dirichlet_fraction=0.0),
    }[method]
    root = mctx.RootFnOutput(
        prior_logits=logits[rooms], value=values[rooms], embedding=jax.numpy.asarray(rooms)
    )
    found = jax.jit(
        lambda root, closed: policy(
            (), jax.random.PRNGKey(0), root, recurrent, simulations, invalid_actions=closed
        )
    )(root, ~maze["is_open"][rooms])
    return [
        np.asarray(each)
        for each in (found.search_tree.summary().visit_counts, found.action_weights, found.action)
    ]
