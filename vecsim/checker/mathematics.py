"""The functions whose last bit differs between libraries, as compiled rules have them, for plain Python."""

import contextvars
import ctypes
import dis
import functools
import itertools
import math
import operator
import sys
import types
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from vecsim.engine.plain.chance import Function
from vecsim.engine.plain.private import is_private, is_rules

Call = tuple[str, bytes]  # a function's name, and Python's result

_OF_ONE = (
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"),
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "cbrt"),
)
_OF_TWO = ("atan2", "hypot", "pow")
_PRODUCT = "@"
# These are built from such functions, in ways that the twin does not copy.
_COMPOUND = (
    *("dist", "logaddexp", "logaddexp2", "norm", "inner", "vdot", "convolve", "correlate"),
    *("default_rng", "RandomState", "Random"),
)
_NAMES = {name: name for name in (*_OF_ONE, *_OF_TWO, *_COMPOUND)}  # by all that rules may call them
_NAMES |= {f"arc{name[1:]}": name for name in ("asin", "acos", "atan", "atan2")}
_NAMES |= dict.fromkeys(("**", "power", "float_power"), "pow") | dict.fromkeys(
    ("@", "matmul", "dot"), _PRODUCT
)
_MOST_ULPS = 8  # between our result and Python's, or else ours is wrong
_MOST_GUESSES = 64


def named_in(play: Callable[[], object], only_unseen: bool = False) -> set[str]:
    """Gives such functions as are named in the rules that a call runs, whether or not those are a copy.

    With `only_unseen`, it leaves out those that a private copy would have had substitutes for.

    A thread of its own watches the call, so that a debugger in this one is left alone.
    """
    codes: set[types.CodeType] = set()

    def note(frame: types.FrameType, *_: object) -> None:
        if is_rules(frame.f_globals.get("__name__")):
            codes.add(frame.f_code)

    with ThreadPoolExecutor(1, initializer=sys.settrace, initargs=(note,)) as thread:
        thread.submit(contextvars.copy_context().run, play).result()
    return {name for code in codes for name in _named_by(code, only_unseen and is_private(code))}


@functools.lru_cache(4096)
def _named_by(code: types.CodeType, only_unseen: bool) -> set[str]:
    """A private copy has no `**` or `@` left, but for those that assign."""
    operators = {
        each.argrepr.rstrip("=") for each in dis.get_instructions(code) if each.opname == "BINARY_OP"
    }
    words = {word for word in code.co_names if word in _COMPOUND or not only_unseen}
    return {_NAMES[word] for word in (words | operators) & _NAMES.keys()}


class Mathematics:
    """Gives the substitutes for a private copy of the rules.

    Attributes:
        changed: the names of the functions whose result was ever other than Python's.
        has_singles: whether any has given a float32.
    """

    def __init__(self, library: ctypes.CDLL) -> None:
        self._library, self.changed = library, set[str]()
        self.has_singles = False
        self._folded: set[Call] = set()  # the calls that keep Python's result
        self.doubtful: dict[Call, None] = {}  # the latest calls whose two results differ

    def substitutes(self) -> dict[Function, Function]:
        names: dict[Any, str] = {pow: "pow", np.ndarray.dot: _PRODUCT}
        for word, name in _NAMES.items():
            names |= {getattr(room, word): name for room in (math, np, operator) if hasattr(room, word)}
        found: dict[Function, Function] = {
            function: functools.partial(self._call, name, function) for function, name in names.items()
        }
        return found | {math.log: self._log}

    def guesses(self) -> Iterator[None]:
        """Yields before each try at one move, until the caller has what it wants.

        The translator has Python work out a call on constants, and plain Python cannot tell which calls those
        are. So the later tries give Python's result to other calls.
        """
        self.doubtful, usual = {}, self._folded
        yield
        calls = [*self.doubtful]
        subsets = (some for size in range(1, len(calls)) for some in itertools.combinations(calls, size))
        for some in itertools.islice(itertools.chain([calls], subsets), _MOST_GUESSES if calls else 0):
            self._folded = usual ^ set(some)
            yield
        self._folded = usual

    def _log(self, x: Any, *base: Any) -> Any:
        math.log(x, *base)  # which may raise
        return functools.reduce(operator.truediv, (self._call("log", math.log, each) for each in (x, *base)))

    def _call(self, name: str, function: Function, *arguments: Any, **keywords: Any) -> Any:
        pythons = function(*arguments, **keywords)
        if not isinstance(pythons, float | np.floating | np.ndarray) or np.result_type(pythons).kind != "f":
            return pythons
        self.has_singles |= np.result_type(pythons).itemsize < 8
        try:
            ours = None if keywords else self._ours(name, np.asarray(pythons), arguments)
        except (ArithmeticError, TypeError, ValueError):  # it was given something that has no double
            ours = None
        if ours is None or np.array_equal(ours, pythons, equal_nan=True):
            return pythons
        self.doubtful[key := (name, np.asarray(pythons).tobytes())] = None
        if key in self._folded:
            return pythons
        self.changed.add(name)
        return ours if isinstance(pythons, np.ndarray) else type(pythons)(ours)

    def _ours(self, name: str, pythons: Any, arguments: tuple[Any, ...]) -> Any:
        kind = pythons.dtype
        values = [np.asarray(argument, kind) for argument in arguments]
        if name == _PRODUCT and len(values) == 2 and values[0].ndim and values[1].ndim in (1, 2):
            terms = map(np.multiply.outer, np.moveaxis(values[0], -1, 0), values[1])
            return sum(terms, np.zeros_like(pythons))
        if len(values) != (name in _OF_ONE) + 2 * (name in _OF_TWO):
            return None
        if name == "pow" and not values[1].ndim and values[1] in (2, 0.5):
            ours = np.square(values[0]) if values[1] == 2 else np.sqrt(values[0])
        else:
            function = getattr(self._library, f"double_{name}")
            function.restype, function.argtypes = ctypes.c_double, [ctypes.c_double] * len(values)
            ours = np.array([function(*each) for each in np.broadcast(*values)], kind).reshape(pythons.shape)
        return np.where(abs(ours - pythons) <= _MOST_ULPS * np.spacing(abs(pythons)), ours, pythons)
