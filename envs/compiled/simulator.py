"""A simulator of an Env that is seeded and reset as gymnasium does it, and is compiled again as need be."""

import contextlib
import dataclasses
import itertools
import secrets
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from vecsim import packing
from vecsim.arrays import Array, ArrayLike
from vecsim.backends import devices
from vecsim.compiler.headers import PythonEnv
from vecsim.engine import requests
from vecsim.engine.batch import Batch
from vecsim.engine.infos import Infos
from vecsim.engine.sinks import Infos as InfoSink
from vecsim.envs.placement import VectorSimulator
from vecsim.translator.errors import InternalError, TranslationError


class CompiledSimulator(VectorSimulator):
    """Other options, another dtype of actions and a changed constant each need another translation.

    Attributes:
        seeds: the latest that each environment was given: the first one's if they count up, or a list.
    """

    sinks = (*VectorSimulator.sinks, InfoSink())

    exact_rewards: Array  # float64
    infos: Array  # as rows of bytes
    final_infos: Array

    def __init__(self, game: Any, num_games: int, *, verifies: bool = True, **keywords: Any) -> None:
        from vecsim.checker import environments  # which imports the translator

        with environments.preparing(game) if verifies else contextlib.nullcontext():
            super().__init__(game, num_games, **keywords)
        self.seeds: int | list[int | None] | None = None
        self._verifies, self._verified = verifies, set[tuple[int, int]]()
        self._action_types: dict[object, int] = {}  # by the caller's dtype
        self._action_type, self._as_numpy = 0, keywords["array"] == "numpy"
        for path, reason in self.game.facts.left_out.items():
            warnings.warn(f"{packing.spelled('info', path)} is left out: {reason}", stacklevel=3)
        self._verify(0)

    def _start(self, seed: int) -> None:
        """An Env's first `reset` is the caller's, since it may leave something that lasts."""

    @property
    def game(self) -> PythonEnv:
        return cast(PythonEnv, self.header)

    def infos_of(self, prefix: str = "") -> Infos:
        return Infos(self.game, getattr(self, f"{prefix}infos"), self.backend.arrays.view)

    def restart(
        self, seeds: requests.Seeds, options: Mapping[Any, Any] | None, mask: ArrayLike | None = None
    ) -> None:
        seeds = requests.checked(seeds, self.num_games)
        if mask is not None and not self.has_begun:
            raise ValueError("the first reset must start every environment, so it cannot have a reset_mask")
        self._verify(form := self._form_of(options, keeps_states=mask is not None))
        if self.has_begun and seeds is not None and mask is None:
            self.batch.clear()
        with requests.asking(self.batch, seeds, form):
            self.reset(seed=None if self.has_begun else secrets.randbits(64), mask=mask)
        self.has_begun = True
        self._note(seeds, mask)

    def restart_each(self, seeds: requests.Seeds, options: Sequence[Mapping[Any, Any] | None]) -> None:
        """Each environment has options of its own. Those that follow one with the same share its launch."""
        groups = [
            list(rows) for _, rows in itertools.groupby(range(self.num_games), lambda row: id(options[row]))
        ]
        if len(groups) == 1:
            return self.restart(seeds, options[0])
        seeds = requests.checked(seeds, self.num_games)
        for rows in groups:  # Compiling between two launches would lose the first one's states.
            self._verify(self._form_of(options[rows[0]], keeps_states=False))
        first_seed = None if self.has_begun else secrets.randbits(64)
        for rows in groups:
            with requests.asking(self.batch, seeds, self._form_of(options[rows[0]], keeps_states=True)):
                self.reset(seed=first_seed, mask=np.isin(np.arange(self.num_games), rows))
        self.has_begun = True
        self._note(seeds, None)

    def step_envs(self, actions: Any) -> None:
        self.require_begun()
        if self.spec.action.is_box and not self.spec.action.parts:
            actions = (
                actions if hasattr(actions, "dtype") else self.backend.arrays.asarray("actions", actions)
            )
            if self._action_types.get(actions.dtype) != self._action_type:
                self._take_type_of(actions)
        self.step(actions)

    def vary(
        self, adapter: Any, parameters: Mapping[str, Any] | None = None, keeps_states: bool = True
    ) -> None:
        """Goes on with the translation of another adapter. Nothing changes until that has been compiled."""
        old, backend = self.batch, self.backend
        if backend.was_captured or backend.is_capturing():
            raise RuntimeError(
                f"{self.spec.name} must be compiled again for this, but a CUDA graph holds its kernels; "
                "do it once before you capture one"
            )
        backend.wait()
        game = self.game.varied(adapter.but(fixed_measures=self.game.facts.measured))
        values = {name: each for name, each in old.parameters.read().items() if name in game.parameters}
        values |= dict(parameters or {})
        new = Batch(
            backend,
            dataclasses.replace(old.config, game=game),
            old.settings,
            None,
            values,
            self._as_numpy,
            old.heap_bytes,
        )
        new.take_history_of(old)
        if self.has_begun:
            new.go_on_from(old, keeps_states)
        self.batch, self.spec, self._verified = new, new.spec, set()
        self._connect(self._as_numpy)

    def _form_of(self, options: Mapping[Any, Any] | None, keeps_states: bool) -> int:
        """Sets the parameters that hold their numbers. If the rules need constants, each set is a form."""
        from vecsim.translator.interfaces.envs import making

        if options is None:
            return 0
        adapter = self.game.instance
        for form in range(len(adapter.options)):
            if (values := making.as_parameters(adapter, form, options)) is not None:
                self.parameters.update(values)
                return form
        try:
            self.vary(making.with_options(adapter, options, as_parameters=True), None, keeps_states)
        except TranslationError as error:
            if isinstance(error, InternalError) or not any(map(making.is_numeric, options.values())):
                raise
            self.vary(making.with_options(adapter, options, as_parameters=False), None, keeps_states)
        return len(adapter.options)

    def _take_type_of(self, actions: Any) -> None:
        """The rules get an action in the dtype in which it comes, and compute with that precision."""
        adapter, given = self.game.instance, self.backend.arrays.kernel_view("actions", actions).dtype
        is_usable = given.kind in "iu" or given in (np.float32, np.float64)
        if (dtype := given if is_usable else adapter.action_types[0]) not in adapter.action_types:
            adapter = adapter.but(action_types=(*adapter.action_types, dtype))
            self.vary(adapter.with_parameters({"action_type": ((False, "action_type"),)}))
        self._action_types[actions.dtype] = self._action_type = adapter.action_types.index(dtype)
        if len(adapter.action_types) > 1:
            self.parameters["action_type"] = self._action_type
            self._verify(0)

    def _verify(self, form: int) -> None:
        if self._verifies and (form, self._action_type) not in self._verified:
            from vecsim.checker import environments  # which imports the translator

            trial = environments.Trial(
                min(2, self.num_games),
                device=self.device,
                autoreset=self.batch.settings.autoreset,
                form=form,
                action_type=self._action_type,
            )
            environments.verify(self.game, self.parameters.read(), trial)
            self._verified.add((form, self._action_type))

    def seed_of(self, row: int, otherwise: int | None = None) -> int | None:
        if isinstance(self.seeds, list):
            return otherwise if self.seeds[row] is None else self.seeds[row]
        return otherwise if self.seeds is None else self.seeds + row

    def _note(self, seeds: int | list[int | None] | None, mask: ArrayLike | None) -> None:
        if isinstance(seeds, int) and mask is None:
            self.seeds = seeds
        elif seeds is not None:
            rows = range(self.num_games)
            are_reset = np.ones(len(rows), bool) if mask is None else devices.on_host(mask)
            given = seeds if isinstance(seeds, list) else [seeds + row for row in rows]
            self.seeds = [
                given[row] if are_reset[row] and given[row] is not None else self.seed_of(row) for row in rows
            ]
