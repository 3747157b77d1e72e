"""Masked PPO for any vecsim game, with all data on the device: `python examples/ppo.py snake`.

On a GPU, a whole iteration (rollout, advantages and learning) is one CUDA graph.
A game for two is learned against an opponent that replies inside the simulator's kernel.
"""

import argparse
import math
from typing import Any

import torch
from torch import Tensor, nn

import vecsim
from vecsim import stats, training

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("game", nargs="?", default="snake", help="a name or a header's path (default: snake)")
parser.add_argument("--opponent", default="random", help="for a game for two (default: random)")
parser.add_argument("--seconds", type=float, help="of training (default: 30)")
parser.add_argument("--steps", type=int, help="of each game, in place of --seconds")
parser.add_argument("--device", default="auto")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--games", type=int, help="side by side (default: 16384 on a GPU, 256 on a CPU)")
parser.add_argument("--width", type=int, help="of the hidden layers (default: 512 on a GPU, 128 on a CPU)")
parser.add_argument("--depth", type=int, default=3)
parser.add_argument("--horizon", type=int, default=32, help="steps in a rollout")
parser.add_argument("--minibatches", type=int, default=16)
parser.add_argument("--rate", type=float, default=1e-3, help="at the start; it falls to zero")
parser.add_argument("--gamma", type=float, default=0.997)
parser.add_argument("--gae-lambda", type=float, default=0.9)
parser.add_argument("--clip", type=float, default=0.2)
parser.add_argument("--entropy", type=float, default=0.01)
parser.add_argument("--episodes", type=int, default=10_000, help="of the final evaluation")
args = parser.parse_args()

probe = vecsim.Simulator(args.game, 1, device=args.device, array="torch")
device, on_gpu = probe.device, probe.device != "cpu"
opponent = args.opponent if probe.num_players == 2 else None
setup: dict[str, Any] = {"device": device, "array": "torch", "opponent": opponent}
sim = vecsim.Simulator(args.game, args.games or (16384 if on_gpu else 256), seed=args.seed, **setup)
width = args.width or (512 if on_gpu else 128)
print(sim)
torch.manual_seed(args.seed)
torch.set_float32_matmul_precision("high")

# The network sees a plane for each value that a cell can have, but for 0.
cell_values = torch.tensor([value for value in sim.cell_values if value], dtype=torch.int8, device=device)
layers = [nn.Linear(len(cell_values) * sim.boards[0].numel(), width), nn.ReLU()]
for _ in range(args.depth - 1):
    layers += [nn.Linear(width, width), nn.ReLU()]
body = nn.Sequential(*layers).to(device)
head = nn.Linear(width, 8 * math.ceil((sim.num_actions + 1) / 8), device=device)  # tensor cores like eights
nn.init.zeros_(head.weight)
weights = [*body.parameters(), *head.parameters()]
rate = torch.tensor(args.rate, device=device)  # a tensor, so that a captured graph sees it change
optimiser = torch.optim.Adam(weights, lr=rate, fused=True)


def think(boards: Tensor, legal: Tensor) -> tuple[Tensor, Tensor]:
    """Each action's log-probability, and each board's value."""
    cells = boards.flatten(1)[:, None]
    planes = cells.new_empty(
        len(cells), len(cell_values), cells.shape[2], dtype=torch.bfloat16 if on_gpu else torch.float32
    )
    torch.eq(cells, cell_values[:, None], out=planes)
    with torch.autocast("cuda", torch.bfloat16, enabled=on_gpu, cache_enabled=False):
        features = body(planes.flatten(1))
    output = head(features.float())  # bfloat16 is too coarse for values
    return torch.where(legal, output[:, : sim.num_actions], -1e4).log_softmax(1), output[:, -1]


def sample(log_odds: Tensor) -> Tensor:
    return (log_odds - torch.empty_like(log_odds).exponential_().log()).argmax(1)


def buffer(like: Any, steps: int = args.horizon) -> Tensor:
    return torch.zeros(steps, *like.shape, dtype=like.dtype, device=device)


# The kernel writes straight into these. Boards and masks have a row more, for the step after the last.
boards, legal = buffer(sim.boards, args.horizon + 1), buffer(sim.legal, args.horizon + 1)
rewards, terminated, truncated = buffer(sim.rewards), buffer(sim.terminated), buffer(sim.truncated)
actions, old_log_odds = buffer(sim.turns).long(), buffer(sim.rewards)
values = buffer(sim.rewards, args.horizon + 1)
boards[-1], legal[-1] = torch.as_tensor(sim.boards), torch.as_tensor(sim.legal)


@torch.no_grad()
def roll_out() -> None:
    boards[0], legal[0] = boards[-1], legal[-1]
    for t in range(args.horizon):
        log_odds, values[t] = think(boards[t], legal[t])
        actions[t] = sample(log_odds)
        old_log_odds[t] = log_odds.gather(1, actions[t, :, None])[:, 0]
        sim.step(
            actions[t],
            out={
                "boards": boards[t + 1],
                "legal": legal[t + 1],
                "rewards": rewards[t],
                "terminated": terminated[t],
                "truncated": truncated[t],
            },
        )
    _, values[-1] = think(boards[-1], legal[-1])


def estimate_advantages() -> Tensor:
    gains = rewards.sign() * (1 + rewards.abs()).log2()  # one scale for Snake's 1 and 2048's thousands
    # After a truncation, the value of the board before it stands in for that of the final one.
    futures = torch.where(truncated, values[:-1], values[1:]) * ~terminated
    advantages: Tensor = gains + args.gamma * futures - values[:-1]
    carried = args.gamma * args.gae_lambda * ~(terminated | truncated)
    for t in reversed(range(args.horizon - 1)):
        advantages[t].addcmul_(carried[t], advantages[t + 1])
    return advantages


def learn(advantages: Tensor) -> None:
    """One pass over the rollout: fresh samples cost less than a second look at these."""
    returns = advantages + values[:-1]
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    order = torch.rand(advantages.numel(), device=device).argsort()
    columns = boards, legal, actions, old_log_odds, advantages, returns
    shuffled = (column.flatten(0, 1)[order].chunk(args.minibatches) for column in columns)
    for board, mask, action, old, advantage, target in zip(*shuffled, strict=True):
        log_odds, value = think(board, mask)
        ratio = (log_odds.gather(1, action[:, None])[:, 0] - old).exp()
        gain = torch.minimum(ratio * advantage, ratio.clamp(1 - args.clip, 1 + args.clip) * advantage)
        entropy = -(log_odds.exp() * log_odds).sum(1)
        loss = (0.5 * (value - target).square() - gain - args.entropy * entropy).mean()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(weights, 0.5)
        optimiser.step()


def iterate() -> None:
    roll_out()
    learn(estimate_advantages())


advance = iterate
if on_gpu:
    torch.cuda.set_device(device)
    side = torch.cuda.Stream()  # type: ignore[no-untyped-call]
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        iterate()  # torch sets up its libraries and the optimiser on first use, which a graph cannot hold
    optimiser.param_groups[0]["capturable"] = True  # only now, or the step above would warn
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=side):
        iterate()
    advance = graph.replay

seconds = 30 if args.seconds is None and args.steps is None else args.seconds
with stats.Live(sim.history, seconds=seconds, steps=args.steps) as live:
    while not live.done:
        rate.fill_(args.rate * (1 - live.progress))
        advance()
        live.update()
print(training.summary(live))

with torch.no_grad():
    result = stats.evaluate(
        args.game, lambda *seen: sample(think(*seen)[0]), args.episodes, seed=args.seed + 1, **setup
    )
print(result)
