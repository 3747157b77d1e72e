"""What one worker does."""

import dataclasses
import tempfile
from pathlib import Path
from typing import Any

from vecsim.backends import devices
from vecsim.compiler import headers
from vecsim.engine.policy import Policy, as_policy, of_rows
from vecsim.engine.quota import Player, QuotaSimulator, Results
from vecsim.engine.simulator import Simulator
from vecsim.history.rows import Excerpt
from vecsim.storage.snapshot import Snapshot


@dataclasses.dataclass(frozen=True)
class Recipe:
    """All that a worker needs to make its games, even on a machine without the user's files."""

    arguments: dict[str, Any]  # of a Simulator, or with `episodes` of a QuotaSimulator
    policy: Player
    files: dict[Path, bytes]  # the user's own headers

    @classmethod
    def of(cls, arguments: dict[str, Any], policy: Player) -> "Recipe":
        game = headers.find_game(arguments["game"], arguments.get("options"))
        files = game.files

        def portable(player: Policy | headers.Source) -> Policy:
            player = as_policy(player)
            header = headers.find_policy(player.source, game, player.options)
            parameters = None if player.parameters is None else devices.on_host(player.parameters).copy()
            if parameters is not None and parameters.ndim > 1 and len(parameters) != arguments["num_games"]:
                raise ValueError(f"parameters must be one row, or one per game, not {len(parameters):,}")
            files.update(header.files)
            return Policy(header.source, parameters=parameters, options=header.options)

        opponent = None if arguments.get("opponent") is None else portable(arguments["opponent"])
        policy = policy if callable(policy) else portable(policy)
        if isinstance(policy, Policy) and policy.source == "ntuple" and policy.options["rate"]:
            raise ValueError("workers share no weights, so they cannot learn: give ntuple the option rate=0")
        own = {file: file.read_bytes() for file in files if not file.is_relative_to(headers.PACKAGE)}
        return cls(arguments | {"game": game.source, "opponent": opponent}, policy, own)

    def for_rows(self, rows: slice) -> "Recipe":
        whole, count = self.arguments, rows.stop - rows.start
        own = {
            "num_games": count,
            "first_game": whole["first_game"] + rows.start,
            "opponent": whole["opponent"] and of_rows(whole["opponent"], rows),
        }
        if "episodes" in whole:
            rounds, extra = divmod(whole["episodes"], whole["num_games"])
            own["episodes"] = rounds * count + len(range(extra)[rows])
        policy = of_rows(self.policy, rows) if isinstance(self.policy, Policy) else self.policy
        return Recipe(whole | own, policy, self.files)


class Shard:
    """Each question names the step that it is about. So a new worker answers as the one it replaces would."""

    _policy: Any

    def start(self, recipe: Recipe, saved: Snapshot | None) -> None:
        self._root = Path("/")
        if not all(file.is_file() and file.read_bytes() == text for file, text in recipe.files.items()):
            self._unpack(recipe.files)
        self._policy = recipe.policy
        for player in (recipe.policy, recipe.arguments["opponent"]):
            if isinstance(player, Policy):
                player.source = self._here(player.source)
        arguments = recipe.arguments | {"game": self._here(recipe.arguments["game"])}
        self._sim: Simulator = (
            QuotaSimulator(**arguments) if "episodes" in arguments else Simulator(**arguments)
        )
        if saved:
            self._sim.restore(saved)
        self._sim.run(0, self._policy)  # compiles

    def rows(self, step: int, since: int) -> Excerpt:
        return self._at(step).history.since(since)

    def snapshot(self, step: int) -> Snapshot:
        return self._at(step).snapshot()

    def results(self, step: int) -> Results:
        sim = self._at(step)
        assert isinstance(sim, QuotaSimulator)
        return sim.results()

    def _at(self, step: int) -> Simulator:
        self._sim.run(step - self._sim.history.totals.steps, self._policy)
        return self._sim

    def _unpack(self, files: dict[Path, bytes]) -> None:
        """They keep their places beside each other, so that includes find them."""
        self._folder = tempfile.TemporaryDirectory()
        self._root = Path(self._folder.name)
        for file, text in files.items():
            self._here(file).parent.mkdir(parents=True, exist_ok=True)
            self._here(file).write_bytes(text)

    def _here(self, source: Any) -> Any:
        return self._root / source.relative_to("/") if isinstance(source, Path) else source
