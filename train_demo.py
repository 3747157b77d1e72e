"""Learns 2048 from nothing in 30 seconds, on the GPU if there is one. Read on for a tour of vecsim."""

import argparse
import contextlib

import vecsim
from vecsim import cli, stats, training

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--policy", default="ntuple", help="ntuple (default) learns; random only plays")
parser.add_argument("--steps", type=int, help="stop after this many steps of each game")
parser.add_argument(
    "--seconds", type=float, help="stop after this long (default: 30, unless --steps is given)"
)
parser.add_argument(
    "--games", "--num-games", type=int, help="how many play at once (default: to suit the device)"
)
parser.add_argument("--device", default="auto", help="auto (default), cpu, cuda or cuda:N")
parser.add_argument("--seed", type=int, default=0)
cli.add_file_arguments(parser)  # --plot FILE and --csv FILE
args = parser.parse_args()
seconds = 30 if args.steps is None and args.seconds is None else args.seconds

with cli.plain_errors():
    # A simulator is a batch of games on one device. It is ready to step.
    games = training.suitable_num_games(args.device, args.policy) if args.games is None else args.games
    sim = vecsim.Simulator("2048", num_games=games, seed=args.seed, device=args.device)
    print(sim, flush=True)

    # An agent of your own would read sim.boards and sim.legal, call step, and learn from sim.rewards.
    # Finished games restart by themselves.
    sim.step(sim.random_actions())
    sim.reset(seed=args.seed)

    # Faster still is a policy inside the kernel. This one learns by TD as it plays, into policy.parameters.
    policy = vecsim.Policy(args.policy)
    sim.run(0, policy)  # compiles it, before the clock starts

    # Every step adds a row about its finished games to sim.history, and the bar follows those rows.
    live = stats.Live(sim.history, steps=args.steps, seconds=seconds, keep_rows=bool(args.plot or args.csv))
    with live, contextlib.suppress(KeyboardInterrupt):
        while not live.done:
            sim.run(512 if args.steps is None else min(512, args.steps - live.totals.steps), policy)
            live.update()

    # The same rows give curves, such as stats.ema(sim.history), and exact totals.
    print(training.summary(live))
    try:
        if args.csv:
            stats.write_csv(live.rows, args.csv)
    finally:
        if args.plot:
            stats.plot(live.rows, args.plot)
