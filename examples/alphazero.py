"""AlphaZero for any vecsim game for two: `python examples/alphazero.py connect_four`.

A search guided by the network plays both sides, and the network learns to foresee what the search finds.
On a GPU, a move in every game and the updates after it are one CUDA graph.
"""

import argparse
import contextlib
import copy
import math
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

import vecsim
from vecsim import cli, stats, training

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "game", nargs="?", default="connect_four", help="a name or a path (default: connect_four)"
)
cli.add_game_flags(parser)
parser.add_argument("--seconds", type=float, help="of training (default: 60, or with --play none)")
parser.add_argument("--steps", type=int, help="of each game, in place of --seconds")
parser.add_argument("--file", type=Path, help="to save in and go on from (default: alphazero-GAME.pt)")
parser.add_argument("--play", action="store_true", help="play against the result")
parser.add_argument("--device", default="auto")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--network", choices=("dense", "conv"), help="(default: conv on a GPU, from 64 cells)")
parser.add_argument(
    "--width", type=int, help="of each layer (default: 64 for conv, else 512, or 128 on a CPU)"
)
parser.add_argument("--blocks", type=int, help="of two layers (default: 5, or 2 on a CPU)")
parser.add_argument(
    "--games", type=int, help="side by side (default: 2048 for conv, else 16384, or 256 on a CPU)"
)
parser.add_argument("--simulations", type=int, default=32)
parser.add_argument(
    "--decisive", action="store_true", help="each new node looks for a win in one; for Othello"
)
parser.add_argument("--window", type=int, default=64, help="how many of each game's latest moves are kept")
parser.add_argument(
    "--updates", type=int, default=4, help="after each move, on half as many positions as games"
)
parser.add_argument(
    "--rate",
    type=float,
    help="it falls to 0 in the second half (default: 0.003 for dense on a GPU, else 0.001)",
)
parser.add_argument("--trace", type=float, default=0.7, help="lambda, from the search's value to the outcome")
parser.add_argument("--sharpness", type=float, default=0.7, help="a power of the policy's target")
parser.add_argument("--explore", type=float, default=0.15, help="the share of moves that are random")
parser.add_argument("--episodes", type=int, default=200, help="of each pairing in the rating; 0 for none")
args = parser.parse_args()

with cli.plain_errors():
    game, parameters = cli.chosen_game(args)
    probe = vecsim.Simulator(game, 1, device=args.device, array="torch", parameters=parameters)
if probe.num_players != 2:
    parser.error(f"{probe.spec.name} is not a game for two")
device, on_gpu = probe.device, probe.device != "cpu"
is_grid = len(probe.spec.shape) == 2 and 1 < len(probe.cell_values) <= 64
is_conv = args.network == "conv" if args.network else on_gpu and is_grid and math.prod(probe.spec.shape) >= 64
if is_conv and not is_grid:
    parser.error(f"the board of {probe.spec.name} is not a grid, so its network must be dense")
dtype = torch.bfloat16 if on_gpu else torch.float32
setup: dict[str, Any] = {"device": device, "array": "torch", "dtype": dtype, "parameters": parameters}
setup["observation"] = "planes" if is_grid else "board"
games = args.games or (256 if not on_gpu else 2048 if is_conv else 16384)
sim: Any = vecsim.Simulator(game, games, seed=args.seed, **setup)
file = args.file or Path(f"alphazero-{sim.spec.name}.pt")
if file.is_dir():
    parser.error(f"cannot save in {file}: it is a folder")
draft = file.with_name(file.name + ".part")
print(sim)
torch.manual_seed(args.seed)
torch.backends.cudnn.benchmark = True


class Network(nn.Module):
    """Its residual blocks are dense or convolutional. Sizes are padded to eights, which tensor cores like."""

    def __init__(self, is_conv: bool, width: int, blocks: int) -> None:
        super().__init__()
        self.is_conv, self.cells = is_conv, math.prod(sim.spec.shape[1:])
        inputs = sim.spec.shape[0] if is_conv else math.prod(sim.spec.shape)
        self.padding = (0, 0) * 2 * is_conv + (0, -inputs % 8)

        def layer(inputs: int = width) -> nn.Conv2d | nn.Linear:
            return nn.Conv2d(inputs, width, 3, padding=1) if is_conv else nn.Linear(inputs, width)

        def norm() -> nn.Module:
            return nn.ReLU() if is_conv else nn.LayerNorm(width)

        self.first = layer(inputs + -inputs % 8)
        self.blocks = nn.ModuleList(nn.Sequential(norm(), layer(), nn.ReLU(), layer()) for _ in range(blocks))
        self.neck = nn.Sequential(norm(), nn.Conv2d(width, 8, 1)) if is_conv else norm()
        outputs = 8 * math.ceil((sim.num_actions + 1) / 8)
        self.head: nn.Module = nn.Linear(width, outputs)
        if is_conv:
            hidden = nn.Linear(8 * self.cells, 256)
            self.head = nn.Sequential(nn.ReLU(), nn.Flatten(), hidden, nn.ReLU(), nn.Linear(256, outputs))

    def forward(self, boards: Tensor, legal: Tensor) -> tuple[Tensor, Tensor]:
        x = functional.pad(boards if self.is_conv else boards.flatten(1), self.padding)
        x = self.first(x.contiguous(memory_format=torch.channels_last) if self.is_conv else x)
        for block in self.blocks:
            x = x + block(x)
        x = self.neck(x)
        output = self.head(x).float()
        logits, extra = output[:, : sim.num_actions], sim.num_actions - self.cells
        if self.is_conv and extra in (0, 1):  # the actions are the cells, and perhaps a pass
            logits = logits + functional.pad(x[:, 0].flatten(1), (0, extra))
        return logits, output[:, -1].tanh()


saved = torch.load(file, device) if file.exists() else {}
if saved and saved["game"] != (sim.spec.name, sim.spec.shape):
    parser.error(f"{file} is for another game: {saved['game']}")
design = saved.get("design") or (
    is_conv,
    args.width or (64 if is_conv else 512 if on_gpu else 128),
    args.blocks or (5 if on_gpu else 2),
)
network = Network(*design).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
highest_rate = (3e-3 if on_gpu and not design[0] else 1e-3) if args.rate is None else args.rate
rate = torch.tensor(0.0, device=device)  # a tensor, so that a captured graph sees it change
inner = [weights for weights in network.blocks.parameters() if weights.ndim > 1]  # these learn by Muon
outer = [weights for weights in network.parameters() if not any(weights is each for each in inner)]
optimiser = torch.optim.AdamW(outer, lr=rate, fused=True)
momentum = saved.get("momentum", torch.zeros(len(inner), design[1], inner[0][0].numel(), device=device))
if saved:
    print(f"going on from {file}")
    network.load_state_dict(saved["network"])
    optimiser.state.update(zip(outer, saved["moments"], strict=True))
player = copy.deepcopy(network).to(dtype).requires_grad_(False)  # autocast would cast on every call
earlier = copy.deepcopy(player)


def save() -> None:
    moments = [optimiser.state[weights] for weights in outer]
    kept = {"game": (sim.spec.name, sim.spec.shape), "design": design, "network": network.state_dict()}
    torch.save(kept | {"moments": moments, "momentum": momentum}, draft)
    draft.replace(file)


# The latest moves of every game, in a ring.
boards, legal = (torch.stack([array] * args.window) for array in (sim.boards, sim.legal))
policies = torch.zeros(legal.shape, device=device)
values, traces = torch.zeros(2, args.window, games, device=device)
moves_made = torch.zeros(1, dtype=torch.int64, device=device)
promised = torch.zeros(games, device=device)  # the last move's reward, less the value before it
carried = torch.zeros(games, device=device)  # the sign with which the next value counts for that move
# Some games keep to the best play and others stray far, so that the network meets every kind of position.
exploration = 2 * args.explore * torch.rand(games, device=device)
cell_orders, action_orders = (
    torch.tensor(np.array(each), device=device) for each in zip(*sim.symmetries, strict=True)
)
compiled = torch.compile(player, dynamic=False) if on_gpu else player
search = vecsim.Search(sim, compiled, simulations=args.simulations, decisive=args.decisive)


@torch.no_grad()
def play() -> None:
    """A value's target is a lambda-return of the search's values, which stops at a random move."""
    found: Any = search.run()
    values.add_(traces * (promised + carried * found.values))
    traces.mul_(args.trace * carried)
    now = moves_made % args.window
    boards[now], legal[now], policies[now], values[now] = sim.boards, sim.legal, found.policy, found.values
    is_random = torch.rand(games, device=device) < exploration
    traces.index_fill_(0, now, args.trace).mul_(~is_random)

    movers = sim.players.long()
    sim.step(torch.where(is_random, sim.random_actions(), found.actions))
    rewards = (
        sim.rewards if sim.rewards.ndim == 1 else (sim.rewards[:, 0] - sim.rewards[:, 1]) * (0.5 - movers)
    )
    promised.copy_(rewards - found.values)
    carried.copy_(torch.where(sim.players == movers, 1, -1) * ~(sim.terminated | sim.truncated))
    moves_made.add_(1)


def learn() -> None:
    """Learns from positions in the ring, each under a random symmetry."""
    batch = -(-games // 2)
    rows = torch.randint(2**62, (batch,), device=device) % (games * moves_made.clamp(max=args.window))
    board, mask, policy, value = (array.flatten(0, 1)[rows] for array in (boards, legal, policies, values))
    symmetry = torch.randint(len(cell_orders), (batch,), device=device)
    cells, actions = cell_orders[symmetry], action_orders[symmetry]
    board = board.view(batch, -1, cells.shape[1]).take_along_dim(cells[:, None], 2).view_as(board)
    mask, policy = mask.gather(1, actions), policy.gather(1, actions)
    # Each search adds to the logits that it was given. Unchecked, they would grow past all correction.
    policy = functional.normalize(policy**args.sharpness, 1)
    with torch.autocast("cuda", dtype, enabled=on_gpu, cache_enabled=False):
        logits, estimate = network(board, mask)
    loss = functional.cross_entropy(logits.where(mask, -1e4), policy) + 2 * functional.mse_loss(
        estimate, value
    )
    network.zero_grad()
    loss.backward()  # type: ignore[no-untyped-call]
    optimiser.step()
    muon_step()


@torch.no_grad()
def muon_step() -> None:
    """Moves each matrix equally far in all its directions (Jordan et al., 2024), to learn tactics sooner."""
    gradients = torch.stack([weights.grad.flatten(1) for weights in inner])
    steps = gradients.lerp_(momentum.lerp_(gradients, 0.05), 0.95)
    steps = functional.normalize(steps, dim=(1, 2)).to(dtype)  # type: ignore[arg-type]
    for _ in range(5):  # Newton and Schulz's iteration, which takes all singular values to about 1
        square = steps @ steps.mT
        steps = steps.baddbmm(square.baddbmm(square, square, beta=-4.775, alpha=2.0315), steps, beta=3.4445)
    size = 0.2 * math.sqrt(steps.shape[2]) * rate  # that of Adam's steps
    for weights, step in zip(inner, steps.float() * size, strict=True):
        weights.sub_(step.view(weights.shape))


def iterate() -> None:
    play()
    for _ in range(args.updates):
        learn()
    with torch.no_grad():
        for own, learned in zip(player.parameters(), network.parameters(), strict=True):
            own.copy_(learned)


def train(seconds: float | None) -> None:
    try:  # now, and not when the training would be lost
        draft.write_bytes(b"")
        draft.unlink()
    except OSError as error:
        parser.error(f"cannot save in {file}: {error.strerror}")
    advance = iterate
    if on_gpu:
        print("compiling the network")
        torch.cuda.set_device(device)
        side = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            iterate()  # torch compiles, and sets up the optimiser, which a graph cannot hold
        optimiser.param_groups[0]["capturable"] = True  # only now, or the step above would warn
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph(), stream=side):
            iterate()
        advance = graph.replay
    due = time.monotonic() + 60
    with (
        contextlib.suppress(KeyboardInterrupt),
        stats.Live(sim.history, seconds=seconds, steps=args.steps) as live,
    ):
        while not live.done:
            rate.fill_(highest_rate * min(1, 100 * live.progress, 2 - 2 * live.progress))
            advance()
            live.update()
            if time.monotonic() > due:
                save()
                due += 60
    save()
    print(training.summary(live))


def searching(network: Network, simulations: int = args.simulations) -> vecsim.Search:
    lone = vecsim.Simulator(game, 1, **setup)
    return vecsim.Search(lone, network, simulations=simulations, noise=0, decisive=args.decisive)


def likeliest(boards: Tensor, legal: Tensor) -> Any:
    return player(boards, legal)[0].where(legal, -math.inf).argmax(1)


def tournament() -> Any:
    players: dict[str, Any] = {"search": searching(player), "network alone": likeliest, "random": "random"}
    players |= {"mcts": "mcts"} if sim.rewards.ndim == 1 else {}
    players |= {"search before": searching(earlier)} if saved else {}
    return stats.tournament(game, players, parameters=parameters, episodes=args.episodes, seed=args.seed + 1)


def play_against_it() -> None:
    """The two take turns to begin, until the person stops."""
    opponent, seat = searching(player, 256), 0
    while vecsim.play(game, opponent, seat=seat) is not None:
        seat = 1 - seat


if args.seconds or args.steps or (args.seconds is None and not (args.play and saved)):
    train(None if args.steps else args.seconds or 60)
if args.episodes and not args.play:
    print(standings := tournament())
if args.play:
    with cli.plain_errors():
        play_against_it()
