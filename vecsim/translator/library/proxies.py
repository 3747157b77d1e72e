"""Between the objects that compiled rules cannot look into, and the prelude's models of them."""

import collections
import random
from typing import Any

import numpy as np

from vecsim.kernels.abi import CLOCKS
from vecsim.translator import ir
from vecsim.translator.errors import Refusal
from vecsim.translator.frontend import advice
from vecsim.translator.frontend.calling import registry
from vecsim.translator.frontend.objects import proxies
from vecsim.translator.library.prelude import directives
from vecsim.translator.library.prelude.environments import Window
from vecsim.translator.library.prelude.generators import shared, streams
from vecsim.translator.library.prelude.generators.legacy import RandomState
from vecsim.translator.library.prelude.generators.modern import Generator
from vecsim.translator.library.prelude.generators.python import PythonRandom
from vecsim.translator.library.prelude.random import Random
from vecsim.translator.values.facts import IS_ENV
from vecsim.translator.values.flow import Flow

GENERATORS: dict[type, type] = {
    Generator: np.random.Generator,
    RandomState: np.random.RandomState,
    PythonRandom: random.Random,
}
STANDS_FOR = GENERATORS | {Window: collections.deque}

registry.STREAMS[id(np.random.rand.__self__)] = shared.NumpyStream  # type: ignore[attr-defined]
registry.STREAMS[id(random.random.__self__)] = shared.PythonStream  # type: ignore[attr-defined]


def model_of(real: Any) -> Any:
    """Gives None for any other kind of object. An unseeded generator's is zeros, until it is keyed."""
    kind = type(real)
    if kind is collections.deque:
        return Window(real) if real and len(real) == real.maxlen else None
    if kind is random.Random:
        _, (*words, place), left = real.getstate()
        return PythonRandom(streams.twister_at(words, place), np.full(1, np.nan if left is None else left))
    if kind is np.random.Generator and type(real.bit_generator) is np.random.PCG64:
        held: Any = real.bit_generator.state
        halves = [half for name in ("state", "inc") for half in divmod(held["state"][name], 2**64)]
        state = np.array([*halves, held["has_uint32"] and held["uinteger"] | 1 << 32], np.uint64)
        return Generator(state)
    if kind is np.random.RandomState and (held := real.get_state(legacy=False))["bit_generator"] == "MT19937":
        state = streams.twister_at(held["state"]["key"].tolist(), held["state"]["pos"])
        return RandomState(state, np.full(1, held["gauss"] if held["has_gauss"] else np.nan))
    return None


def blank_of(kind: type) -> Any:
    """Makes a model that stands for nothing yet."""
    if kind is Generator:
        return Generator(np.zeros(streams.PCG_WORDS, np.uint64))
    return kind(np.zeros(streams.TWISTER_WORDS, np.uint32), np.zeros(1)) if kind in GENERATORS else kind()


def real_of(model: Any, real: Any = None) -> Any:
    """Does the reverse of `model_of`, into `real` if that is given."""
    if isinstance(model, Window):
        real = collections.deque(maxlen=len(model)) if real is None else real
        real.extend(model.items)
        return real
    if isinstance(model, Generator):
        real, (high, low, step_high, step_low, spare) = real or np.random.default_rng(0), model.state.tolist()
        real.bit_generator.state = real.bit_generator.state | {
            "state": {"state": high << 64 | low, "inc": step_high << 64 | step_low},
            "has_uint32": spare >> 32,
            "uinteger": spare % 2**32,
        }
        return real
    real, words, left = (
        real or GENERATORS[type(model)](0),
        streams.next_words(model.state),
        model.normal_left[0],
    )
    if isinstance(model, PythonRandom):
        real.setstate((random.Random.VERSION, (*words.tolist(), 0), None if np.isnan(left) else float(left)))
    else:
        real.set_state(("MT19937", words, 0, int(not np.isnan(left)), np.nan_to_num(left)))
    return real


@registry.intrinsic(directives.engine, folds=False)
def _engine(flow: Flow) -> Random:
    return flow.heap.remembered(Random, lambda: Random(flow.is_single))  # type: ignore[no-any-return]


@registry.intrinsic(directives.kept, folds=False)
def _kept(flow: Flow, kind: type) -> Any:
    return proxies.stream(flow, kind)


@registry.intrinsic(directives.made, folds=False)
def _made(flow: Flow, generator: Any) -> Any:
    return proxies.made(flow, generator, blank_of)


def _reading(place: int) -> None:
    @registry.intrinsic(CLOCKS[place], folds=False)
    def read(flow: Flow) -> Any:
        if IS_ENV not in flow.facts:
            raise Refusal(f"`time.{CLOCKS[place].__name__}` is not compiled; {advice.COUNT_STEPS}")
        clock = ir.Variable(ir.FLOAT, f"clocks[{place}]", None, ir.Home.PARAMETER)
        return flow.facts.clocks.setdefault(place, clock)


for _place in range(len(CLOCKS)):
    _reading(_place)
