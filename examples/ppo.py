"""PPO for any vecsim game, with all data on the device: `python examples/ppo.py snake`.

On a GPU, a whole iteration (rollout, advantages and learning) is one CUDA graph.
Among several players, one network plays every seat, or an opponent replies inside the simulator's kernel.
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
parser.add_argument("--opponent", help="a policy, or self (default: random in a game for two, else self)")
parser.add_argument("--seconds", type=float, help="of training (default: 30)")
parser.add_argument("--steps", type=int, help="of each game, in place of --seconds")
parser.add_argument("--device", default="auto")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--games", type=int, help="side by side (default: 16384 on a GPU, 256 on a CPU)")
parser.add_argument("--width", type=int, help="of each layer (default: 512; 128 on a CPU or for few floats)")
parser.add_argument("--depth", type=int, default=3)
parser.add_argument("--horizon", type=int, default=32, help="steps in a rollout")
parser.add_argument("--minibatches", type=int, default=16)
parser.add_argument("--rate", type=float, help="it falls to 0 (default: 1e-3; on a GPU, 3e-4 for floats)")
parser.add_argument("--gamma", type=float, help="(default: 0.99 with float rewards, else 0.997)")
parser.add_argument("--gae-lambda", type=float, default=0.9)
parser.add_argument("--clip", type=float, default=0.2)
parser.add_argument("--entropy", type=float, help="its weight (default: 0.01, or 0 for a board of floats)")
parser.add_argument(
    "--episodes", type=int, help="to evaluate (default: 10000; on a CPU, 500 past 1024 actions)"
)
args = parser.parse_args()

probe = vecsim.Simulator(args.game, 1, device=args.device, array="torch")
device, on_gpu = probe.device, probe.device != "cpu"
opponent = args.opponent or ("random" if probe.num_players == 2 else "self")
opponent = None if opponent == "self" or probe.num_players == 1 else opponent
setup: dict[str, Any] = {"device": device, "array": "torch"}
games = args.games or (16384 if on_gpu else 256)
sim = vecsim.Simulator(args.game, games, seed=args.seed, opponent=opponent, **setup)
spec = sim.spec
rows = (games, *spec.views)  # of boards and actions: players who move at once each have one
in_turns = spec.players > 1 and not spec.simultaneous and not opponent
has_planes = 1 < len(sim.cell_values) <= 64 or not spec.board.is_box
width = args.width or (512 if on_gpu and (has_planes or math.prod(spec.shape) > 32) else 128)
discount = args.gamma if args.gamma is not None else 0.99 if spec.has_float_rewards else 0.997
first_rate = args.rate or (3e-4 if on_gpu and not has_planes else 1e-3)
# Once a task of control is solved, a bonus would be all that is left to learn from, and would undo it.
bonus = args.entropy if args.entropy is not None else 0.01 * has_planes
print(sim)
torch.manual_seed(args.seed)
torch.set_float32_matmul_precision("high")


class Moments:
    """Keeps the mean and the variance of all batches so far. They change in place, as a graph needs."""

    def __init__(self, *shape: int) -> None:
        self.batches = torch.zeros((), device=device)
        self.mean, self.variance = torch.zeros(shape, device=device), torch.ones(shape, device=device)
        self.deviation = torch.ones(shape, device=device)

    def add(self, batch: Tensor) -> None:
        share = 1 / self.batches.add_(1)
        variance, mean = torch.var_mean(batch.reshape(-1, *self.mean.shape).float(), 0, correction=0)
        self.variance.lerp_(variance + (1 - share) * (mean - self.mean).square(), share)
        self.mean.lerp_(mean, share)
        self.deviation.copy_(self.variance.sqrt() + 1e-8)


# The network sees a plane for each value that a cell can have, but for 0. Of many, it sees a standard score.
board_moments, reward_moments, advantage_moments = Moments(math.prod(spec.shape)), Moments(), Moments()
cell_values = torch.tensor([value for value in sim.cell_values if value] if has_planes else [0])
cell_values = cell_values.to(torch.as_tensor(sim.boards))
layers = [nn.Linear(len(cell_values) * math.prod(spec.shape), width), nn.ReLU()]
for _ in range(args.depth - 1):
    layers += [nn.Linear(width, width), nn.ReLU()]
body = nn.Sequential(*layers).to(device)

# For each part of an action, it gives a Gaussian's mean, or the odds of each choice.
is_box = spec.action.is_box
low, high = (torch.tensor(end, device=device).flatten() for end in (spec.action.low, spec.action.high))
parts, choices = len(low), 1 if is_box else int((high - low).max()) + 1
in_range = torch.arange(choices, device=device) <= (high - low)[:, None]
middle, reach = ((high + low) / 2).nan_to_num(0, 0, 0), ((high - low) / 2).nan_to_num(1, 1)
log_deviation = torch.zeros(parts, device=device, requires_grad=True)
head = nn.Linear(width, 8 * math.ceil((parts * choices + 1) / 8), device=device)  # tensor cores like eights
nn.init.zeros_(head.weight)
weights = [*body.parameters(), *head.parameters(), log_deviation]
rate = torch.tensor(first_rate, device=device)  # a tensor, so that a captured graph sees it change
# On planes, the body's matrices learn faster with Muon than with Adam.
momenta = {
    matrix: torch.zeros_like(matrix) for matrix in body.parameters() if has_planes and matrix.ndim == 2
}
optimiser = torch.optim.Adam([weight for weight in weights if weight not in momenta], lr=rate, fused=True)


@torch.no_grad()
def step_with_muon(matrix: Tensor, momentum: Tensor) -> None:
    """Steps along the momentum, with its singular values brought near 1 (Jordan et al. 2024)."""
    assert matrix.grad is not None
    momentum.lerp_(matrix.grad, 0.1)
    direction = (momentum / (momentum.norm() + 1e-12)).to(torch.bfloat16 if on_gpu else torch.float32)
    for _ in range(5):  # Newton-Schulz
        square = direction @ direction.T
        factor = square.addmm(square, square, beta=-4.775, alpha=2.0315)
        direction = direction.addmm(factor, direction, beta=3.4445)
    matrix.addcmul_(direction, rate, value=-10)
    matrix.grad = None


def scaled(rewards: Tensor) -> Tensor:
    """Keeps values small, whatever the game's unit."""
    if not spec.has_float_rewards:
        return rewards.sign() * (1 + rewards.abs()).log2()  # one scale for Snake's 1 and 2048's thousands
    reward_moments.add(rewards)
    return rewards / (10 * reward_moments.mean.hypot(reward_moments.deviation))  # as many add up to a value


def think(boards: Tensor, legal: Tensor) -> tuple[Tensor, Tensor]:
    """Returns each board's policy (means, or log-probabilities) and its value."""
    cells = boards.reshape(-1, 1, math.prod(spec.shape))
    if has_planes:
        kind = torch.bfloat16 if on_gpu else torch.float32
        seen = cells.new_empty(len(cells), len(cell_values), cells.shape[2], dtype=kind)
        torch.eq(cells, cell_values[:, None], out=seen)
    else:
        seen = ((cells.float() - board_moments.mean) / board_moments.deviation).clamp(-5, 5)
    with torch.autocast("cuda", torch.bfloat16, enabled=on_gpu and has_planes, cache_enabled=False):
        features = body(seen.flatten(1))
    output = head(features.float())  # bfloat16 is too coarse for values
    policy = output[:, : parts * choices]
    if not is_box:
        allowed = legal.reshape(-1, 1, choices) if spec.actions else in_range
        policy = torch.where(allowed, policy.view(-1, parts, choices), -1e4).log_softmax(2)
    return policy, output[:, -1]


def sample(policy: Tensor) -> Tensor:
    if is_box:
        return policy + log_deviation.exp() * torch.randn_like(policy)
    return (policy - torch.empty_like(policy).exponential_().log()).argmax(2)


def log_odds(policy: Tensor, drawn: Tensor) -> Tensor:
    """This and the entropy leave out a Gaussian's constants."""
    if is_box:
        return (-0.5 * ((drawn - policy) / log_deviation.exp()).square() - log_deviation).sum(1)
    return policy.gather(2, drawn[..., None]).sum((1, 2))


def entropy(policy: Tensor) -> Tensor:
    return log_deviation.sum() if is_box else -(policy.exp() * policy).sum((1, 2))


def played(drawn: Tensor, *rows: int) -> Tensor:
    """Turns the draws into actions within the game's bounds."""
    actions = (middle + reach * drawn).clamp(low, high) if is_box else low + drawn
    return actions.view(*rows, *spec.action.shape)


def buffer(like: Any, steps: int = args.horizon) -> Tensor:
    return torch.zeros(steps, *like.shape, dtype=like.dtype, device=device)


# The kernel writes straight into these. What the players see has a row more, for the step after the last.
shown = {name: array for name in ("boards", "legal", "players") if (array := getattr(sim, name)) is not None}
before = {name: torch.stack([array] * (args.horizon + 1)) for name, array in shown.items()}
after = {name: buffer(getattr(sim, name)) for name in ("rewards", "terminated", "truncated")}
boards, legal = before["boards"], before.get("legal", torch.zeros(args.horizon + 1, *rows, device=device))
draws = buffer(torch.empty(math.prod(rows), parts, dtype=torch.float32 if is_box else torch.int64))
old_log_odds, values = buffer(torch.empty(math.prod(rows))), buffer(torch.empty(math.prod(rows)), len(boards))


@torch.no_grad()
def roll_out() -> None:
    for column in before.values():
        column[0] = column[-1]
    for t in range(args.horizon):
        policy, values[t] = think(boards[t], legal[t])
        draws[t] = sample(policy)
        old_log_odds[t] = log_odds(policy, draws[t])
        out = {name: before[name][t + 1] for name in before} | {name: after[name][t] for name in after}
        sim.step(played(draws[t], *rows), out=out)
    _, values[-1] = think(boards[-1], legal[-1])


def estimate_advantages() -> Tensor:
    """Its arrays are by step, game and player."""
    gains = scaled(after["rewards"]).view(args.horizon, games, -1)
    worth = values.view(len(values), games, -1)
    terminated, truncated = after["terminated"][..., None], after["truncated"][..., None]
    gamma, decay = discount, discount * args.gae_lambda
    if in_turns:  # Time stands still for those who wait: they keep their last value, with no discount.
        moves = before["players"][..., None] == torch.arange(spec.players, device=device)
        gains = gains if spec.has_reward_each else torch.where(moves[:-1], gains, -gains)
        worth = worth * moves
        for t in range(args.horizon):
            worth[t + 1].addcmul_(worth[t], ~moves[t + 1])
        gamma, decay = 1 - (1 - gamma) * moves[1:], 1 - (1 - decay) * moves[1:]
    # After a truncation, the value of the board before it stands in for that of the final one.
    futures = torch.where(truncated, worth[:-1], worth[1:]) * ~terminated
    advantages: Tensor = gains + gamma * futures - worth[:-1]
    carried = decay * ~(terminated | truncated)
    for t in reversed(range(args.horizon - 1)):
        advantages[t].addcmul_(carried[t], advantages[t + 1])
    return (advantages * moves[:-1]).sum(2) if in_turns else advantages.flatten(1)


def learn(advantages: Tensor) -> None:
    """Makes one pass over the rollout, as fresh samples cost less than a second look at these."""
    returns = advantages + values[:-1]
    spread = advantages.std() + 1e-8
    if not has_planes:  # once a task is solved only noise is left, which must not be scaled up
        advantage_moments.add(advantages)
        spread = spread.maximum(advantage_moments.deviation)
    advantages = (advantages - advantages.mean()) / spread
    order = torch.rand(advantages.numel(), device=device).argsort()
    seen = boards.flatten(1, len(rows)), legal.flatten(1, len(rows))
    columns = *seen, draws, old_log_odds, advantages, returns
    shuffled = (column.flatten(0, 1)[order].chunk(args.minibatches) for column in columns)
    for board, mask, drawn, old, advantage, target in zip(*shuffled, strict=True):
        policy, value = think(board, mask)
        ratio = (log_odds(policy, drawn) - old).exp()
        gain = torch.minimum(ratio * advantage, ratio.clamp(1 - args.clip, 1 + args.clip) * advantage)
        loss = (0.5 * (value - target).square() - gain - bonus * entropy(policy)).mean()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(weights, 0.5)
        optimiser.step()
        for matrix, momentum in momenta.items():
            step_with_muon(matrix, momentum)


def iterate() -> None:
    roll_out()
    learn(estimate_advantages())
    if not has_planes:  # only now, so that learning saw the boards as the rollout did
        board_moments.add(boards)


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
        rate.fill_(first_rate * (1 - live.progress))
        advance()
        live.update()
print(training.summary(live))


@torch.no_grad()
def choose(boards: Tensor, legal: Tensor) -> Tensor:
    policy, _ = think(boards, legal)
    if is_box or (spec.players == 1 and not has_planes):  # in control, chance was only for exploring
        return played(policy if is_box else policy.argmax(2), -1)
    return played(sample(policy), -1)


rival = opponent or ("random" if spec.players > 1 else None)  # a score against itself would say little
usual = 10_000 if on_gpu or probe.num_actions <= 1024 else 500  # each costs a row of logits
episodes = usual if args.episodes is None else args.episodes
result = stats.evaluate(args.game, choose, episodes, seed=args.seed + 1, opponent=rival, **setup)
print(result)
