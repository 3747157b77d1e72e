"""`vecsim watch`."""

import argparse
import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim import checks
from vecsim.cli import common, files, policies
from vecsim.engine.simulator import Simulator
from vecsim.game import Game
from vecsim.rendering import pictures, scenes
from vecsim.rendering.style import Style
from vecsim.rendering.text import as_text, wants_colour
from vecsim.spec import Spec
from vecsim.stats import pgn, replays
from vecsim.stats.wording import describe_scores, format_score, troubles
from vecsim.training import loop

_MOST_FRAMES = 2000  # of a GIF, whose writer holds them all in memory
_MOST_TURNS = 100_000
_CLEAR_SCREEN = "\x1b[H\x1b[J"


def add_commands(commands: common.Commands) -> None:
    parser = common.add_game_command(
        commands, "watch", "show one episode, in the terminal or as a GIF", _watch
    )
    common.add_play_arguments(parser)
    files.add_output(parser, "--gif", "save it instead of showing it")
    files.add_output(parser, "--pgn", "save a game of chess as PGN instead of showing it")
    parser.add_argument("--fps", type=float, default=8, help="turns per second (default: 8)")
    parser.add_argument("--best", action="store_true", help="first do `vecsim run`, and show its best game")
    parser.add_argument("--steps", type=int, help=f"of that run (default: {loop.RUN_STEPS})")


def _watch(chosen: argparse.Namespace) -> None:
    fps = checks.real_number("--fps", chosen.fps, 0.1, 50)  # GIF viewers slow down anything faster
    if not chosen.best and (chosen.steps, chosen.games) != (None, None):
        raise ValueError("--steps and --games describe the run for --best; --max-turns shortens an episode")
    setup = policies.setup_of(chosen)
    game, policy, keywords = setup.game, setup.policy, common.simulator_keywords(chosen, setup)
    if chosen.pgn:
        pgn.require_fit(game)
    if chosen.best:
        sim = Simulator(game, common.num_games(chosen, setup), **keywords)
        common.announce(sim)
        Style(sim)  # a mistake in its looks shows now, and not after the run
        loop.play(sim, policy, steps=loop.RUN_STEPS if chosen.steps is None else chosen.steps, seconds=None)
        if (best := sim.history.best) is None:
            if lines := troubles(sim.history.totals):
                raise ValueError(f"that run has no best game: {'; '.join(lines)}")
            raise ValueError("no game ended in that run; give it more --steps")
        score = format_score(best.score)
        common.announce(f"the best game is number {best.game:,}: score {score} on step {best.step:,}")
        keywords["device"] = "cpu"
        sim, policy = replays.rewound(game, best, policy=policy, **keywords)
    else:
        keywords["device"] = "cpu" if chosen.device == "auto" else chosen.device  # the faster for one game
        sim = replays.lone_game(game, **keywords)
        sim.limit_if_endless(_MOST_TURNS)
        common.announce(sim)

    style, write = Style(sim), None if chosen.gif else scenes.writer(sim)
    draw = scenes.artist(sim) if chosen.gif else None
    held: list[Game] = []
    episode = replays.play_episode(
        sim, policy, lambda: held.extend(sim.instances([0]) if draw or write else ())
    )
    if chosen.pgn:
        pgn.write_pgn(episode, chosen.pgn)
        print(f"{chosen.pgn}: {len(episode.actions):,} turns")
    if chosen.gif:
        painter = pictures.Painter(style)

        def paint(turn: int) -> NDArray[np.uint8]:
            if draw:
                return draw(held[turn], int(episode.players[turn]))
            return painter.paint(episode.boards[turn], int(episode.players[turn]))

        count = len(episode.boards)
        turns = np.linspace(0, count - 1, min(count, _MOST_FRAMES)).round().astype(int)
        pictures.write_gif(paint, turns.tolist(), chosen.gif, fps)
        print(f"{chosen.gif}: {len(turns):,} of the episode's {count:,} boards")
    elif not chosen.pgn:
        _show(style, episode, map(write, held, episode.players) if write else None, fps, sim.spec)


def _show(
    style: Style, episode: replays.Episode, texts: Iterator[str] | None, fps: float, spec: Spec
) -> None:
    """Into a pipe or a file, the boards follow each other at once."""
    is_terminal, coloured = sys.stdout.isatty(), wants_colour()
    scores = _running_scores(episode, spec)
    for turn, (board, player, score) in enumerate(zip(episode.boards, episode.players, scores, strict=True)):
        if is_terminal and turn:
            time.sleep(1 / fps)
        frame = next(texts) if texts else as_text(style, board, player, coloured)
        print(f"{_CLEAR_SCREEN * is_terminal}{frame}turn {turn:,}, {describe_scores(score)}\n", flush=True)


def _running_scores(episode: replays.Episode, spec: Spec) -> NDArray[Any]:
    """Returns the scores at each board. Float rewards add up in the kernel's precision."""
    rewards = episode.rewards.astype(spec.score_type if spec.has_float_rewards else int)
    if not (spec.has_reward_each or spec.has_opponent):  # each is the mover's
        rewards = np.where(episode.players[:-1], -rewards, rewards)
    with np.errstate(all="ignore"):
        return np.cumsum(np.insert(rewards, 0, 0, axis=0), axis=0)
