"""A rollout is what `step` and torch make of the same draws, and so are its advantages and its gradient."""

import numpy as np
import pytest
from helpers import host
from network_games import Medley
from numpy.testing import assert_allclose, assert_array_equal

import vecsim
from vecsim import packing
from vecsim.training.ppo import abi
from vecsim.training.ppo.learner import Learner
from vecsim.training.ppo.settings import Settings

torch = pytest.importorskip("torch")

GAMES, HORIZON = 70, 9
SETTINGS = Settings(HORIZON, 1, 1, 0.01, 0.9, 0.8, 0.2, 0.05, 0.7, 0.5)


def case(game, options, /, *marks, **keywords):
    name = "-".join([getattr(game, "__name__", game), *(f"{name}{value}" for name, value in options.items())])
    return pytest.param((game, options, keywords), id=name, marks=[*marks, pytest.mark.xdist_group(name)])


CASES = [
    case("tic_tac_toe", {"memory": 1, "width": 32}, max_turns=7),
    case(Medley, {"depth": 3}),
    case("cartpole", {}, pytest.mark.slow, max_turns=6),
    case("pendulum", {"width": 128}, pytest.mark.slow, max_turns=4),
    case("spread", {"memory": 1, "depth": 1}, pytest.mark.slow, max_turns=5),
    case("connect_four", {"width": 96}, pytest.mark.slow, opponent="random"),
    case("snake", {"width": 256}, pytest.mark.slow, max_turns=5),
    case("go", {"memory": 1, "width": 128}, pytest.mark.slow, options={"size": 6}, max_turns=5),
]


class Rolled:
    """The second rollout of a random network, and what a simulator shows that is given the same actions."""

    def __init__(self, game, options, keywords, device):
        sim, self.twin = (
            vecsim.Simulator(game, GAMES, device=device, array="numpy", **keywords) for _ in range(2)
        )
        self.sim, self.policy = sim, vecsim.Policy("network", options=options)
        self.learner = learner = Learner(sim.batch, header := self.policy.header(sim.header), SETTINGS, 0)
        self.shape, self.views = header.shape, sim.spec.views[0] if sim.spec.views else 1
        learner.begin_afresh(self.shaken(header.shape.first_parameters(0), 0.05))
        sim.reset(seed=0)
        self.module, self.seats = self.module_of(learner.read("parameters")), learner.plan.seats
        self.memory = torch.zeros(GAMES * self.views, self.seats, self.shape.width, dtype=torch.float64)
        self.is_near = {"atol": 1e-4, "rtol": 1e-4} if device == "cpu" else {"atol": 0.01, "rtol": 0.01}
        for _ in range(2):
            learner.roll_out()
            samples = learner.read("samples").reshape(HORIZON, -1, self.views, 32).swapaxes(2, 3)
            self.samples = samples.reshape(HORIZON, -1)[:, : GAMES * self.views]
            self.first_memory, self.steps = self.memory.detach(), [*map(self.replayed, self.samples)]
            self.outputs, self.last_values = self.passed(self.module)

    def shaken(self, parameters, by):
        random = np.random.default_rng(1)
        for layer in self.shape.layers:
            layer.within(parameters)[...] += random.normal(
                0, by * (32 / layer.inputs) ** 0.5, layer.within(parameters).shape
            )
        return parameters

    def module_of(self, parameters):
        return self.policy.replace(parameters=parameters).to_torch().double()

    def inputs(self, boards):
        return self.module.inputs(boards).reshape(GAMES * self.views, -1)

    def replayed(self, samples):
        twin, columns = self.twin, iter(samples["draws"].T)
        values = []
        for run in self.shape.spaces.runs:
            low, high = np.float32([run.low, run.high])
            for drawn in (next(columns) for _ in range(run.length)):
                is_spread = not run.choices and np.isfinite(high - low)
                wanted = (
                    low + drawn
                    if run.choices
                    else (low + high) / 2 + (high - low) / 2 * drawn
                    if is_spread
                    else drawn
                )
                values.append(wanted.clip(low, high))
        action, before = twin.spec.action, {"inputs": self.inputs(twin.boards), "begins": twin.turns == 0}
        before["legal"] = None if twin.legal is None else twin.legal.reshape(len(samples), -1).copy()
        before["seats"] = twin.players.astype(int) if self.seats > 1 else np.zeros(len(samples), int)
        flat = np.stack(values, -1).reshape(GAMES, *twin.spec.views, *action.shape).astype(action.dtype)
        twin.step(action.as_actions(flat))
        rewards = twin.rewards.reshape(-1, 1).copy()
        flags = {name: getattr(twin, name).repeat(self.views) for name in ("terminated", "truncated")}
        last = packing.mapped(np.copy, twin.final_boards)
        return (
            before
            | flags
            | {
                "rewards": rewards
                if self.seats == 1
                else np.where(before["seats"][:, None] == [0, 1], rewards, -rewards),
                "final": self.inputs(last),
                "next": self.inputs(twin.boards),
            }
        )

    def passed(self, module):
        """Gives each step's outputs, and the value of the position that it led to."""
        memory, rows, outputs, values = self.first_memory, torch.arange(GAMES * self.views), [], []
        for step in self.steps:
            own, left = module.outputs(step["inputs"], memory[rows, step["seats"]])
            if self.shape.has_memory:
                memory = memory.index_put((rows, torch.tensor(step["seats"])), left)
            ended = torch.tensor(step["terminated"] | step["truncated"])
            following = torch.where(ended[:, None], step["final"], step["next"])
            values.append(module.outputs(following, memory[rows, (step["seats"] + 1) % self.seats])[0][:, -1])
            memory = memory * ~ended[:, None, None]
            outputs.append(own)
        self.memory = memory
        return torch.stack(outputs), torch.stack(values).detach().numpy()

    def distribution(self, outputs):
        """Gives the logarithm of the draws' odds, less a normal distribution's constant, and the entropy."""
        draws, log_odds, entropy = iter(torch.tensor(self.samples["draws"]).double().unbind(-1)), 0, 0
        sizes = [run.choices or 2 for run in self.shape.spaces.runs for _ in range(run.length)]
        are_choices = [run.choices for run in self.shape.spaces.runs for _ in range(run.length)]
        for own, choices in zip(outputs[..., :-1].split(sizes, -1), are_choices, strict=True):
            if self.steps[0]["legal"] is not None:
                own = own.masked_fill(~torch.tensor(self.column("legal")), -1e9)
            if choices:
                each, constant = torch.distributions.Categorical(logits=own), 0
            else:
                each, constant = (
                    torch.distributions.Normal(own[..., 0], own[..., 1].exp()),
                    np.log(2 * np.pi) / 2,
                )
            log_odds, entropy = log_odds + each.log_prob(next(draws)) + constant, entropy + each.entropy()
        return log_odds, entropy

    def column(self, name):
        return np.stack([step[name] for step in self.steps])


@pytest.fixture(scope="module", params=CASES)
def rolled(request, device):
    return Rolled(*request.param, device)


def test_the_samples_and_the_history(rolled):
    samples, flags = rolled.samples, rolled.samples["flags"]
    assert (flags & abi.IS_CHOICE).all()
    assert_array_equal(samples["rewards"], rolled.column("rewards"))
    assert_array_equal(flags & abi.TERMINATES > 0, rolled.column("terminated"))
    is_cut = rolled.column("truncated")
    is_cut[-1] = ~rolled.column("terminated")[-1]
    assert_array_equal(flags & abi.IS_CUT > 0, is_cut)
    assert_allclose(samples["last_value"][is_cut], rolled.last_values[is_cut], **rolled.is_near)
    assert_allclose(samples["value"], rolled.outputs[..., -1].detach(), **rolled.is_near)
    assert_allclose(samples["log_odds"], rolled.distribution(rolled.outputs)[0].detach(), **rolled.is_near)
    assert rolled.sim.history.totals == rolled.twin.history.totals
    assert_array_equal(host(rolled.sim.history.count), rolled.twin.history.count)
    assert rolled.twin.history.totals.count > 0


def test_the_advantages_are_sums_over_each_seats_own_choices(rolled):
    gamma, decay, expected = SETTINGS.gamma, SETTINGS.gae_lambda, np.zeros(rolled.samples.shape)
    for (start, row), first in np.ndenumerate(rolled.samples):
        weight, seat, reward, value = 1, first["seat"], 0, first["value"]
        for t in range(start, HORIZON):
            sample = rolled.samples[t, row]
            reward += np.clip(rolled.module.reward_scale * sample["rewards"][seat], -10, 10)
            if sample["flags"] & abi.TERMINATES:
                later = 0
            elif sample["flags"] & abi.IS_CUT:
                later = sample["last_value"] * (1 if sample["last_seat"] == seat else -1)
            elif rolled.samples[t + 1, row]["seat"] == seat:
                later = rolled.samples[t + 1, row]["value"]
            else:
                continue
            expected[start, row] += weight * (reward + gamma * later - value)
            weight, reward, value = weight * gamma * decay, 0, later
            if sample["flags"] & (abi.TERMINATES | abi.IS_CUT):
                break
    assert_allclose(rolled.samples["advantage"], expected, atol=1e-4)


def test_the_gradient_and_a_step_of_adam_are_torchs(rolled):
    learner, samples = rolled.learner, rolled.samples
    learner.write(status=np.zeros(1, abi.STATUS))
    learner.scale(1)
    is_truncated = samples["flags"] & (abi.ENDS_EPISODE | abi.TERMINATES) == abi.ENDS_EPISODE
    assert learner.read("status")["truncation_rate"][0] == pytest.approx(is_truncated.mean())
    learner.write(parameters=(before := rolled.shaken(learner.read("parameters"), 0.04)))
    learner.differentiate(0), learner.gather(0)

    module = rolled.module_of(before)
    outputs, _ = rolled.passed(module)
    log_odds, entropy = rolled.distribution(outputs)
    old, values, advantages = (
        torch.tensor(samples[name].astype(float)) for name in ("log_odds", "value", "advantage")
    )
    ratios, standard = (log_odds - old).exp(), (advantages - advantages.mean()) / advantages.std(correction=0)
    gains = torch.minimum(ratios.clamp(max=4) * standard, ratios.clamp(0.8, 1.2) * standard)
    errors = outputs[..., -1] - values - advantages
    losses = SETTINGS.value_weight / 2 * errors.square() - gains - SETTINGS.entropy * entropy
    (losses.sum() / learner.read("samples").size).backward()

    gradient, tolerance = learner.read("gradient"), 10 * rolled.is_near["rtol"]
    for layer, linear in zip(rolled.shape.layers, module.layers, strict=True):
        for own, theirs in zip(
            np.split(layer.within(gradient), [-1]),
            (linear.weight.grad.T, linear.bias.grad[None]),
            strict=True,
        ):
            assert np.linalg.norm(own - theirs.numpy()) < tolerance * theirs.norm()

    weights = torch.tensor(before[: len(gradient)], requires_grad=True)
    weights.grad, adam = torch.tensor(gradient), torch.optim.Adam([weights], SETTINGS.rate, (0.9, 0.99), 1e-6)
    torch.nn.utils.clip_grad_norm_(weights, SETTINGS.max_grad_norm)
    adam.step(), learner.optimise(0)
    assert_allclose(learner.read("parameters")[: len(gradient)], weights.detach(), atol=1e-5)
