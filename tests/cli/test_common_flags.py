"""Every command that plays takes the simulator's flags."""

import pytest
from helpers import CATCH

pytestmark = pytest.mark.unoptimised


@pytest.mark.parametrize("name", ["run", "train", "eval", "match", "play", "watch", "check"])
def test_each_command_has_them(name, printed, capsys):
    with pytest.raises(SystemExit):
        printed(f"{name} --help")
    flags = {"--option", "--parameter", "--seed", "--device", "--threads", "--max-turns"}
    assert flags <= set(capsys.readouterr().out.split())


@pytest.mark.parametrize("game", [CATCH, "mountain_car"])
def test_check_uses_them(game, printed):
    line = f"check {game} --device cpu --games 4 --steps 6"
    assert "\n12 episodes ended" in printed(f"{line} --threads 1 --max-turns 2")
    with pytest.raises(SystemExit, match="threads must be"):
        printed(f"{line} --threads 0")


def test_play_uses_them(printed, device):
    shown = printed(f"play {CATCH} --device {device} --threads 1 --max-turns 2", "1\n1\n")
    assert shown.endswith("game over\n")
