import pytest
from helpers import CATCH, HEADERS, NO_COMPILER

from vecsim import Policy, Simulator, training


def test_a_policy_says_which_batch_suits_it(tmp_path):
    plain, hinted = HEADERS / "favourite.h", tmp_path / "hinted.h"
    hinted.write_text(f"{plain.read_text()}HINT(batch, 1000, 30, 7);\n")
    threads = training.suitable_num_games("cpu", plain) // 128
    for policy, on_gpu, on_cpu in [
        ("random", 2**20, 4096),
        ("ntuple", 8192, 128 * threads),
        ("a network of my own", 65_536, 128 * threads),
        (plain, 65_536, 128 * threads),
        (hinted, 1000, 30 + 7 * threads),
    ]:
        assert [training.suitable_num_games(device, policy) for device in ("cuda", "cpu")] == [on_gpu, on_cpu]


@pytest.mark.parametrize("train", [training.train_2048, training.train_tetris])
@pytest.mark.unoptimised
def test_a_trainer_reports_a_mistyped_option_before_it_compiles(train, monkeypatch):
    sim = Simulator(CATCH, 128, device="cpu")
    monkeypatch.setenv("CXX", NO_COMPILER)
    with pytest.raises(ValueError, match="mcts has no option 'sims'"):
        train(sim, Policy("mcts", options={"sims": 5}), steps=1)


@pytest.mark.unoptimised
def test_a_policy_with_no_rate_cannot_be_trained():
    with pytest.raises(ValueError, match="cannot be trained"):
        training.train_2048(Simulator(CATCH, 1, device="cpu"), "random", steps=1)
