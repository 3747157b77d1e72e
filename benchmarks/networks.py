"""`Search` with networks in torch, beside mctx with the same networks in JAX."""

import functools
import importlib.util
import math
from collections.abc import Iterator
from typing import Any

from benchmarks import mctx_peer
from benchmarks.mctx_peer import BLOCKS, CHANNELS, DEPTH, NECK, WIDTH
from benchmarks.timing import Row, captured, duration, rate, seconds, sized, times
from vecsim import Search, Simulator
from vecsim.backends.base import Backend

_SIMULATIONS = 32
_NETWORKS = {"none": "no network", "dense": f"{DEPTH}x{WIDTH} dense", "resnet": f"{BLOCKS}x{CHANNELS} ResNet"}
_ON_GPU = [
    ("connect_four", "none", 16384),
    ("connect_four", "dense", 1024),
    ("connect_four", "dense", 16384),
    ("go", "dense", 16384),
    ("connect_four", "resnet", 1024),
]
_ON_CPU = [("connect_four", "none", 1024), ("go", "none", 1024)]


def measure(backend: Backend) -> Iterator[Row]:
    if importlib.util.find_spec("torch"):
        for case in sized(_ON_CPU if backend.name == "cpu" else _ON_GPU, [("connect_four", "dense", 4)]):
            yield from beside_mctx(backend, *case)
    else:
        yield "networks", "they need the extra `torch`", "", ""


def beside_mctx(
    backend: Backend, game: str, kind: str, games: int, most_of_peer: int = 2**31
) -> Iterator[Row]:
    on_gpu = backend.name != "cpu"
    sim = Simulator(game, games, device=backend.name, array="torch", observation="planes", dtype="bfloat16")
    network = _network(sim, kind)
    answer = network(sim.boards, sim.legal)
    moves = [functools.partial(_move, Search(sim, network, simulations=_SIMULATIONS))]
    if kind == "resnet":  # with the same answer to every question
        moves.append(functools.partial(_move, Search(sim, lambda *_: answer, simulations=_SIMULATIONS)))
    for move in moves:
        move()
    sim.reset(seed=0)
    ours, *alone = seconds(backend, *(map(captured, moves) if on_gpu else moves), rounds=5)
    beside = ratio = ""
    if mctx_peer.is_installed() and sized(True, False):
        peer_games = min(games, most_of_peer)
        peer = mctx_peer.mover(game, kind, peer_games, _SIMULATIONS, "gpu" if on_gpu else "cpu")
        theirs = seconds(backend, peer, rounds=5)[0] * games / peer_games
        beside, ratio = f"mctx {rate(games * _SIMULATIONS / theirs, 'simulations/s')}", times(theirs / ours)
    work = f"{game}, {_NETWORKS[kind]}, {games:,} games"
    yield work, rate(games * _SIMULATIONS / ours, "simulations/s"), beside, ratio
    for tree in alone:
        yield (
            "the tree's part of a move there",
            duration(tree),
            f"in all {duration(ours)}",
            f"{tree / ours:.1%}",
        )


def _move(search: Search) -> None:
    search.simulator.step(search.run().actions)


def _network(sim: Simulator, kind: str) -> Any:
    import torch
    from torch import nn

    actions, (planes, *grid) = sim.num_actions, sim.spec.shape
    if kind == "none":
        zeros = torch.zeros(sim.num_games, actions + 1, dtype=torch.bfloat16, device=sim.device)
        return lambda *_: (zeros[:, :-1], zeros[:, -1])

    def eights(count: int) -> int:  # which tensor cores like
        return count + -count % 8

    def convolution(inputs: int = CHANNELS) -> nn.Module:
        return nn.Conv2d(inputs, CHANNELS, 3, padding=1)

    inputs = math.prod(sim.spec.shape)
    padding = -inputs % 8 if inputs % 4 else 0
    if kind == "dense":
        body: list[nn.Module] = [nn.Linear(WIDTH if i else inputs + padding, WIDTH) for i in range(DEPTH)]
        head = nn.Linear(WIDTH, eights(actions + 1))
    else:
        body = [
            convolution(planes),
            *(convolution() for _ in range(2 * BLOCKS)),
            nn.Conv2d(CHANNELS, NECK, 1),
        ]
        head = nn.Linear(NECK * math.prod(grid), eights(actions + 1))
    layers: Any = nn.ModuleList([*body, head]).requires_grad_(False)
    layers.to(sim.device, torch.bfloat16, memory_format=torch.channels_last)

    def dense(boards: Any) -> Any:
        x = nn.functional.pad(boards.flatten(1), (0, padding)) if padding else boards.flatten(1)
        for layer in layers[:-1]:  # the ReLU goes into the product's kernel, as it does under XLA
            x = torch._addmm_activation(layer.bias, x, layer.weight.T)
        return head(x)

    def resnet(boards: Any) -> Any:
        x = body[0](boards.contiguous(memory_format=torch.channels_last))
        for first, second in zip(body[1:-1:2], body[2:-1:2], strict=True):
            x = (x + second(first(x).relu())).relu()
        return head(body[-1](x).relu().flatten(1))

    torch.backends.cudnn.benchmark = True
    forward = dense if kind == "dense" else torch.compile(resnet, dynamic=False)

    @torch.no_grad()
    def network(boards: Any, _legal: Any) -> Any:
        output = forward(boards)
        return output[:, :actions], output[:, -1]

    return network
