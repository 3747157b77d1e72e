"""TorchRL's own collector and PPO loss learn a game with masks. It needs the extra `torchrl`."""

import argparse
import math

import torch
from tensordict.nn import TensorDictModule
from torch import Tensor, nn
from torchrl.collectors import Collector
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from vecsim import Simulator, stats
from vecsim.envs.torchrl import Env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("game", nargs="?", default="connect_four", help="(default: connect_four)")
parser.add_argument("--opponent", default="random", help="the policy of the other players, if there are any")
parser.add_argument("--device", default="auto")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--games", type=int, default=512, help="side by side")
parser.add_argument("--iterations", type=int, default=60)
parser.add_argument("--horizon", type=int, default=16, help="steps of each game in an iteration")
parser.add_argument("--minibatches", type=int, default=16)
parser.add_argument("--width", type=int, default=128, help="of each layer")
parser.add_argument("--rate", type=float, default=3e-3, help="it falls to 0")
args = parser.parse_args()

spec = Simulator(args.game, 1, device=args.device).spec
if not (spec.actions and spec.board.is_box):
    parser.error("this needs Discrete actions and a Box observation; `vecsim train` takes any game")
opponent = args.opponent if spec.players > 1 else None
env = Env(args.game, args.games, opponent=opponent, dtype="float32", device=args.device, seed=args.seed)
sim = env.simulator
torch.manual_seed(args.seed)


def network(outputs: int) -> nn.Module:
    layers = MLP(math.prod(spec.shape), outputs, num_cells=[args.width] * 2, activation_class=nn.ReLU)
    return nn.Sequential(nn.Flatten(-len(spec.shape)), layers).to(env.device)


logits = network(spec.actions)
actor = ProbabilisticActor(
    TensorDictModule(logits, in_keys=["observation"], out_keys=["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = ValueOperator(network(1), in_keys=["observation"])
advantage = GAE(gamma=0.99, lmbda=0.9, value_network=critic, device=env.device)
loss = ClipPPOLoss(actor, critic, entropy_coeff=0.01, normalize_advantage=True)
optimizer = torch.optim.Adam(loss.parameters(), args.rate)
schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, args.iterations)
frames = args.games * args.horizon
collector = Collector(
    env,
    actor,
    frames_per_batch=frames,
    total_frames=frames * args.iterations,
    device=env.device,
    track_traj_ids=False,  # numbering the episodes would wait for a GPU at every step
    auto_register_policy_transforms=False,  # and so would a transform, which only recurrent policies need
)

with stats.Live(sim.history, steps=args.horizon * args.iterations) as live:
    for batch in collector:  # (games, horizon)
        with torch.no_grad():
            rows = advantage(batch).flatten()
        for minibatch in torch.randperm(frames, device=env.device).chunk(args.minibatches):
            terms = loss(rows[minibatch])
            optimizer.zero_grad()
            (terms["loss_objective"] + terms["loss_critic"] + terms["loss_entropy"]).backward()
            optimizer.step()
        schedule.step()
        live.update()
collector.shutdown()


def likeliest(boards: Tensor, legal: Tensor) -> Tensor:
    return torch.where(legal, logits(boards.float()), -torch.inf).argmax(1)


result = stats.evaluate(args.game, likeliest, opponent=opponent, device=sim.device, array="torch")
print(result)
