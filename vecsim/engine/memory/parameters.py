"""The game's parameters on a device. kernels/turn/parameters.h reads them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.arrays import Array, ArrayLike, DeviceArray
from vecsim.backends.base import Backend, Launch
from vecsim.kernels import abi
from vecsim.spec import ParameterSpec, Spec

ParameterValues = Mapping[str, ArrayLike | float]


def check_names(game: str, known: tuple[str, ...], given: object) -> None:
    if not isinstance(given, Mapping):
        raise TypeError(f"parameters must be a dict, such as {{'gravity': 9.8}}, not {type(given).__name__}")
    for name in given:
        if name not in known:
            raise ValueError(_unknown(game, known, name))


def _unknown(game: str, known: tuple[str, ...], name: object) -> str:
    return f"{game} has no parameter {name!r}; its parameters: {', '.join(known) or 'none'}"


class Parameters(Mapping[str, Array]):
    """Each is an array on the simulator's device, which the next step reads as it then is.

    Write into it, or assign: a value for all games, or with one more dimension in front, a row for each.
    An assignment writes into the array if it fits, and otherwise puts a new array in its place.
    """

    def __init__(
        self,
        backend: Backend,
        spec: Spec,
        batch: abi.Batch,
        as_numpy: bool,
        constants: Iterable[NDArray[Any]] = (),
    ) -> None:
        self._backend, self._game, self._games = backend, spec.name, batch.games
        self._specs = {parameter.name: parameter for parameter in spec.parameters}
        self._batch, self._places = batch, backend.zeros(24 * len(self._specs)).view(np.uint64).reshape(-1, 3)
        self.load_constants(constants)
        self._arrays: dict[str, DeviceArray] = {}
        self._exported: dict[str, Array] = {}
        # With NumPy on a GPU the user has a copy on the host. Beside it stands what the device has of it.
        self._is_mirrored = as_numpy and backend.xp is not np
        self._uploaded: dict[str, bytes] = {}

    def __getitem__(self, name: str) -> Array:
        if name not in self._specs:
            raise KeyError(_unknown(self._game, tuple(self._specs), name))
        if name not in self._exported:
            if self._is_mirrored:
                self._exported[name] = on_host = self._backend.to_host(self._arrays[name])
                self._uploaded[name] = on_host.tobytes()
            else:
                self._exported[name] = self._backend.arrays.export(self._arrays[name])
        return self._exported[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._specs)

    def __len__(self) -> int:
        return len(self._specs)

    def __repr__(self) -> str:
        return repr(dict(self))

    def __setitem__(self, name: str, value: ArrayLike | float) -> None:
        self.update({name: value})

    def update(self, values: ParameterValues) -> None:
        """Assigns them all, or if one is wrong, none."""
        check_names(self._game, tuple(self._specs), values)
        for name, array in {
            name: self._converted(self._specs[name], value) for name, value in values.items()
        }.items():
            own, spec = self._arrays.get(name), self._specs[name]
            fits = own is not None and array.shape in (own.shape, own.shape[own.ndim - spec.rank :])
            self._write(name, array) if fits else self._replace(name, array)

    # The methods below are for vecsim's own modules.

    def load_constants(self, constants: Iterable[NDArray[Any]]) -> None:
        """Kernels find the game's constants as they find its tables, but users never see them."""
        backend, first = self._backend, len(self._specs)
        self._constants = [backend.to_device(np.ascontiguousarray(values)) for values in constants]
        places = backend.zeros(24 * (first + len(self._constants))).view(np.uint64).reshape(-1, 3)
        backend.write(places[:first], self._places[:first])
        for index, values in enumerate(self._constants, first):
            backend.write(places[index], np.array((backend.address(values), 0, len(values)), np.uint64))
        self._places, self._batch.parameters = places, backend.address(places)

    def is_per_game(self, name: str) -> bool:
        return self._arrays[name].ndim > self._specs[name].rank

    def read(self) -> dict[str, NDArray[Any]]:
        self.upload()
        return {name: self._backend.to_host(self._arrays[name]) for name in self}

    def of_first_game(self) -> dict[str, NDArray[Any]]:
        return {name: each[0, ...] if self.is_per_game(name) else each for name, each in self.read().items()}

    def upload(self) -> None:
        """Sends what the user has written into copies on the host."""
        for name, sent in self._uploaded.items():
            if (now := (on_host := np.asarray(self._exported[name])).tobytes()) != sent:
                self._backend.write(self._arrays[name], on_host)
                self._uploaded[name] = now

    def before(self, launch: Launch) -> Launch:
        """A launch that sees every change."""

        def upload_and_launch() -> None:
            self.upload()
            launch()

        return upload_and_launch if self._is_mirrored and self else launch

    def _converted(self, spec: ParameterSpec, value: ArrayLike | float) -> DeviceArray:
        """A copy on the device."""
        backend = self._backend
        given = backend.arrays.asarray(f"parameter {spec.name!r}", value)
        spec.check(given, self._games)
        with backend.current():
            return backend.to_device(given.astype(spec.dtype, order="C"))

    def _write(self, name: str, array: DeviceArray) -> None:
        with self._backend.current():
            self._arrays[name][...] = array
        if name in self._uploaded:
            self._exported[name][...] = self._backend.to_host(array)
            self._uploaded[name] = np.asarray(self._exported[name]).tobytes()
        elif name in self._exported:
            self._backend.arrays.write_notifier([self._exported[name]])()

    def _replace(self, name: str, array: DeviceArray) -> None:
        spec = self._specs[name]
        stride = array.nbytes // self._games if array.ndim > spec.rank else 0
        place = self._backend.address(array), stride, array.shape[-spec.rank] if spec.is_table else 0
        self._backend.write(self._places[list(self._specs).index(name)], np.array(place, np.uint64))
        self._arrays[name] = array
        self._exported.pop(name, None)
        self._uploaded.pop(name, None)
