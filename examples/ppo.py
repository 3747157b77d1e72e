"""PPO with a torch network of your own: `python examples/ppo.py cartpole`.

It is for games with Discrete actions and one array as the observation. `vecsim train` takes any game, and is
far faster, but has only its own kind of network.
"""

import argparse
import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.distributions import Categorical

import vecsim
from vecsim import stats, training

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("game", nargs="?", default="cartpole", help="a name, a path or a gymnasium id")
parser.add_argument("--opponent", help="the policy on the other seats (default: random)")
parser.add_argument("--seconds", type=float, help="of training (default: 30)")
parser.add_argument("--steps", type=int, help="of each game, in place of --seconds")
parser.add_argument("--save", default="ppo.pt", help="the file for the network's weights")
parser.add_argument("--device", default="auto")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--games", type=int, default=1024)
parser.add_argument("--width", type=int, default=128)
parser.add_argument("--depth", type=int, default=2)
parser.add_argument("--horizon", type=int, default=32, help="steps in a rollout")
parser.add_argument("--minibatches", type=int, default=16)
parser.add_argument("--rate", type=float, default=0.003, help="it falls to 0")
parser.add_argument("--gamma", type=float, default=0.99)
parser.add_argument("--gae-lambda", type=float, default=0.9)
parser.add_argument("--clip", type=float, default=0.2)
parser.add_argument("--entropy", type=float, default=0.01, help="the weight of its bonus")
parser.add_argument("--episodes", type=int, default=1000, help="to evaluate")
args = parser.parse_args()

spec = vecsim.Simulator(args.game, 1, device=args.device).spec
if not spec.actions or spec.board.parts:
    parser.error(
        "this needs Discrete actions and one array as the observation; `vecsim train` takes any game"
    )
opponent = args.opponent or ("random" if spec.players > 1 else None)
setup: dict[str, Any] = {"device": args.device, "array": "torch", "opponent": opponent}
sim: Any = vecsim.Simulator(args.game, args.games, seed=args.seed, **setup)
torch.manual_seed(args.seed)

# Put any module here that gives a logit for each action, and then the value.
layers = [nn.Linear(math.prod(spec.shape), args.width), nn.ReLU()]
for _ in range(args.depth - 1):
    layers += [nn.Linear(args.width, args.width), nn.ReLU()]
network = nn.Sequential(*layers, nn.Linear(args.width, spec.actions + 1)).to(sim.device)
optimiser = torch.optim.Adam(network.parameters(), args.rate)


def think(boards: Tensor, legal: Tensor) -> tuple[Any, Tensor]:
    """Gives the distribution of each board's action, and its value."""
    outputs = network(boards.reshape(len(boards), -1).float())
    return Categorical(logits=outputs[:, :-1].masked_fill(~legal, -1e9), validate_args=False), outputs[:, -1]


@torch.no_grad()
def roll_out() -> list[Tensor]:
    """Gives the boards, masks, actions, log-probabilities, values and advantages of all steps."""
    steps, errors, endings = [], [], []
    for _ in range(args.horizon):
        boards, legal = sim.boards.clone(), sim.legal.clone()  # The next step overwrites them.
        policy, values = think(boards, legal)
        sim.step(actions := policy.sample())
        steps.append((boards, legal, actions, policy.log_prob(actions), values))
        # A game that was truncated has restarted already, so its future is that of its final board.
        is_cut = sim.truncated.reshape(-1, *[1] * len(spec.shape))
        _, later = think(torch.where(is_cut, sim.final_boards, sim.boards), sim.legal)
        errors.append(sim.rewards + args.gamma * later * ~sim.terminated - values)
        endings.append(sim.terminated | sim.truncated)
    for t in reversed(range(args.horizon - 1)):
        errors[t] += args.gamma * args.gae_lambda * ~endings[t] * errors[t + 1]
    return [torch.cat(column) for column in (*zip(*steps, strict=True), errors)]


def learn(rollout: list[Tensor]) -> None:
    for rows in torch.randperm(len(rollout[0]), device=sim.device).chunk(args.minibatches):
        boards, legal, actions, old, old_values, advantages = (column[rows] for column in rollout)
        policy, values = think(boards, legal)
        ratios = (policy.log_prob(actions) - old).exp()
        standard = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        gains = torch.minimum(ratios * standard, ratios.clamp(1 - args.clip, 1 + args.clip) * standard)
        errors = nn.functional.smooth_l1_loss(values, old_values + advantages, reduction="none")
        optimiser.zero_grad()
        (0.25 * errors - gains - args.entropy * policy.entropy()).mean().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimiser.step()


seconds = 30 if args.seconds is None and args.steps is None else args.seconds
with stats.Live(sim.history, seconds=seconds, steps=args.steps) as live:
    while not live.done:
        optimiser.param_groups[0]["lr"] = args.rate * (1 - live.progress)
        learn(roll_out())
        live.update()
print(training.summary(live))
torch.save(network.state_dict(), args.save)

choose = torch.no_grad()(lambda boards, legal: think(boards, legal)[0].sample())
result = stats.evaluate(args.game, choose, args.episodes, seed=args.seed + 1, **setup)
print(result)
