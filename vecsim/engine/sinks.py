"""What a launch reports beside the outputs. Each kind is a class here and a struct under kernels/sinks/."""

from dataclasses import dataclass
from typing import ClassVar

from vecsim.spec import GAMES, Declared

ALL_SCORES = -2  # among an array's extents: so many items of a score that no player's is left out


@dataclass(frozen=True)
class Sink:
    header: ClassVar[str]  # as an #include names it; it defines a struct with the class's name

    @property
    def arrays(self) -> tuple[Declared, ...]:
        """They are allocated, cleared, saved and loaded with the outputs."""
        return ()

    @property
    def numbers(self) -> dict[str, int]:
        """The kernel gets these at run time."""
        return {}


@dataclass(frozen=True)
class Statistics(Sink):
    header = "kernels/sinks/statistics.h"


@dataclass(frozen=True)
class EpisodeFlags(Sink):
    """Adds `ended` and `final_players`, and sets `truncated` at the limit even if the rules end there.

    A game with measures also gets `final_measures`, and one with several views a copy of the flags for each.
    """

    header = "kernels/sinks/episode_flags.h"

    @property
    def arrays(self) -> tuple[Declared, ...]:
        return (
            Declared("final_players", "player"),
            Declared("ended", "flag"),
            Declared("final_measures", "view_measure"),
            *(Declared(f"view_{flag}", "view_flag") for flag in ("terminated", "truncated", "ended")),
        )


@dataclass(frozen=True)
class LastingFlags(Sink):
    """Adds the flags of `EpisodeFlags` once more, but these stay set until the game restarts."""

    header = "kernels/sinks/lasting_flags.h"

    @property
    def arrays(self) -> tuple[Declared, ...]:
        return tuple(Declared(f"lasting_{flag}", "flag") for flag in ("done", "terminated", "truncated"))


@dataclass(frozen=True)
class Infos(Sink):
    """Adds an Env's rewards as doubles, and its infos as rows of bytes."""

    header = "kernels/sinks/infos.h"

    @property
    def arrays(self) -> tuple[Declared, ...]:
        return (
            Declared("exact_rewards", "exact_score"),
            Declared("infos", "info"),
            Declared("final_infos", "info"),
        )


@dataclass(frozen=True)
class KeptActions(Sink):
    steps: int
    header = "kernels/sinks/kept_actions.h"

    @property
    def arrays(self) -> tuple[Declared, ...]:
        return (Declared("kept_actions", "action", (self.steps, GAMES), is_output=False),)

    @property
    def numbers(self) -> dict[str, int]:
        return {"kept_steps": self.steps}


@dataclass(frozen=True)
class Quota(Sink):
    episodes: int
    openings: int = 0  # random moves at the start of each
    header = "kernels/sinks/quota.h"

    @property
    def arrays(self) -> tuple[Declared, ...]:
        scores = Declared("quota_scores", "exact_score", (self.episodes, ALL_SCORES), is_output=False)
        lengths, digests = (
            Declared(f"quota_{name}", "count", (self.episodes,), is_output=False)
            for name in ("lengths", "digests")
        )
        counts = (Declared(f"quota_{name}", "count", is_output=False) for name in ("played", "unplayed"))
        return scores, lengths, digests, *counts

    @property
    def numbers(self) -> dict[str, int]:
        return {"quota": self.episodes} | ({"openings": self.openings} if self.openings else {})


@dataclass(frozen=True)
class QuotaBoards(Sink):
    episodes: int
    header = "kernels/sinks/quota_boards.h"

    @property
    def arrays(self) -> tuple[Declared, ...]:
        return (Declared("quota_boards", "board", (self.episodes,), is_output=False),)


@dataclass(frozen=True)
class QuotaMeasures(Sink):
    episodes: int
    measures: int
    header = "kernels/sinks/quota_measures.h"

    @property
    def arrays(self) -> tuple[Declared, ...]:
        """Each is a double, in two words."""
        return (Declared("quota_measures", "count", (self.episodes, 2 * self.measures), is_output=False),)


@dataclass(frozen=True)
class MoveLog(Sink):
    episodes: int
    row_bytes: int  # of each game's moves
    only: int | None = None  # the one game that has a row, unless all do
    header = "kernels/sinks/move_log.h"

    @property
    def arrays(self) -> tuple[Declared, ...]:
        rows = GAMES if self.only is None else 1
        return (
            Declared("log_moves", "count", (rows, self.numbers["log_words"]), is_output=False),
            Declared("log_counts", "count", is_output=False),
            Declared("log_ends", "count", (self.episodes,), is_output=False),
        )

    @property
    def numbers(self) -> dict[str, int]:
        """A row has an even number of words, since an action may hold doubles."""
        words = 2 * max(1, -(-self.row_bytes // 8))
        return {"log_words": words, "log_only": 0 if self.only is None else self.only + 1}


@dataclass(frozen=True)
class GivenStarts(Sink):
    header = "kernels/sinks/given_starts.h"

    @property
    def arrays(self) -> tuple[Declared, ...]:
        """The host counts each game's starts there, so that a snapshot has them."""
        return (Declared("given_starts", "count", is_output=False),)


@dataclass(frozen=True)
class Dataset(Sink):
    """Only the build that collects has it, and each call brings arrays of its own."""

    steps: int = 0
    header = "kernels/sinks/dataset.h"
    prefix = "dataset_"

    @property
    def arrays(self) -> tuple[Declared, ...]:
        before = {"boards": "board", "legal": "mask", "players": "player"}
        after = {"actions": "choice", "rewards": "reward", "terminated": "flag", "truncated": "flag"}
        return tuple(
            Declared(self.prefix + name, item, (self.steps, GAMES)) for name, item in (before | after).items()
        )
