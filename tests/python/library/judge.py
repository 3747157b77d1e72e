"""Runs forms as plain Python and compiled, many to a build, and compares all that shows of the results."""

import dataclasses
import functools
import importlib.util
import itertools
import math
import re
import sys
import textwrap
import traceback
import warnings

import numpy as np
from python import notes
from python.library import forms, samples, table

import vecsim
from vecsim.compiler import headers
from vecsim.translator.errors import InternalError, TranslationError

_GAMES, _MOST_ARGUMENTS = 32, 6
_RAISING = 6  # of the games in which Python raises one kind of exception, so many are compared, a step each

SHARED = f"""
import {", ".join(module.__name__ for module in forms.MODULES)}
import numpy as np
from gymnasium import spaces
from python.library import samples
from vecsim.translator.library.prelude.directives import is_known

BOX, DISCRETE = spaces.Box(-1, 2.5, (2,)), spaces.Discrete(5, start=-1)
MULTIDISCRETE, FROZEN = spaces.MultiDiscrete([3, 200]), frozenset((0, 1, 2))

class Point(typing.NamedTuple):
    x: int
    y: float

@dataclasses.dataclass(frozen=True)
class Frozen:
    x: int
    y: object

class Holder:
    def __init__(self):
        self.held = 0
"""
_HOST = f"""
import vecsim
from python.notes import Notes

class Host(vecsim.Game, Notes):
    persistent = ()

    def __init__(self, functions):
        Notes.__init__(self)
        self.observation_space = spaces.Discrete(1)
        self.action_space = spaces.Box(-1, 9999, ({_MOST_ARGUMENTS + 1},))
        self.functions, self.box = functions, Holder()

    def reset(self, random):
        self.log[0] = self.count = self.box.held = 0  # That spares `step` a round of translation.

    def step(self, action, random):
        self.count, which, rows = 0, int(action[0]), action[1:].astype(np.uint8) % {samples.ROWS}
        for place, function in enumerate(list(self.functions)):
            if place == which:
                self.note(function(rows, self.box, random))
        return 0, False

    def observe(self):
        return 0
"""


@dataclasses.dataclass
class Report:
    wrong: dict = dataclasses.field(default_factory=dict)  # these two: by form, the message
    refused: dict = dataclasses.field(default_factory=dict)
    compared: set = dataclasses.field(default_factory=set)  # the forms that gave a result both ways

    def __str__(self):
        return "\n".join(f"{form}\n    {message}" for form, message in self.wrong.items())


def _source(place, form):
    """A function that gives the form's result, once it has written over the arguments."""
    names, before, after = itertools.count(), [], []

    def bind(found):
        number = next(names)
        before.append(f"x{number} = {samples.expression(*found.groups(), f'int(rows[{number}])')}")
        after.extend(samples.overwriting(f"x{number}", *found.groups(), f"int(rows[{number}])"))
        return f"x{number}"

    *lines, result = forms.ARGUMENT.sub(bind, form.text).split("\n")
    body = "\n".join([*before, *lines, f"result = {result}", *after, "return result"])
    return f"def form{place}(rows, box, random):\n{textwrap.indent(body, '    ')}\n"


def _load(batch, folder):
    source = "\n".join(itertools.starmap(_source, enumerate(batch)))
    path = folder / f"forms_{len(list(folder.iterdir()))}.py"
    path.write_text(SHARED + _HOST + samples.definitions(source) + source)
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _rows(form):
    """The first argument takes each value of its pool, and two numbers meet in all their edge cases."""
    shapes = [shape for _, shape in forms.ARGUMENT.findall(form.text)]
    rows = np.random.default_rng(0).integers(
        samples.ROWS, size=(samples.ROWS + samples.EDGES**2, _MOST_ARGUMENTS)
    )
    rows[: samples.ROWS, 0] = range(samples.ROWS)
    if len(shapes) < 2 or any(shapes):
        return rows[: samples.ROWS * min(2, len(shapes)) or 1]
    rows[samples.ROWS :, :2] = list(np.ndindex(samples.EDGES, samples.EDGES))
    return rows


def _arguments(form, row):
    pools = (samples.pool(*pool) for pool in forms.ARGUMENT.findall(form.text))
    return [pool[place] for pool, place in zip(pools, row, strict=False)]


def _in_python(function, rows, box):
    """By row, a description of the result, or the exception. Where NumPy defines none, it has no entry."""
    outcomes, random = {}, np.random.default_rng(0)
    with notes.strict_casts():
        for place, row in enumerate(rows.tolist()):
            try:
                outcomes[place] = notes.described(function(row, box, random))
            except RuntimeWarning:
                pass
            except Exception as error:
                outcomes[place] = error
    return outcomes


@functools.cache
def _shared_names():
    exec(SHARED, names := {})
    return names


def gives_result(form):
    """Says whether plain Python does, in some game."""
    source, names = _source(0, form), dict(_shared_names())
    with warnings.catch_warnings(action="ignore"):
        exec(samples.definitions(source) + source, names)
    return any(map(notes.is_held, _in_python(names["form0"], _rows(form)[:16], names["Holder"]()).values()))


def compare(batch, folder, device="cpu"):
    with warnings.catch_warnings(action="ignore"):  # Python and NumPy warn of many a form, even of constants.
        return _compare(batch, folder, device)


def _compare(batch, folder, device):
    module, report = _load(batch, folder), Report()
    functions = {form: getattr(module, f"form{place}") for place, form in enumerate(batch)}
    wanted = {
        form: _in_python(function, _rows(form), module.Holder()) for form, function in functions.items()
    }
    must = {form for form in batch if not form.may_be_refused and _is_useful(form, wanted[form])}

    def is_translated(form):
        try:
            headers.find_game(module.Host((functions[form],)))
        except Exception as error:
            is_refusal = isinstance(error, TranslationError) and not isinstance(error, InternalError)
            message = str(error).partition("\n")[0].partition(": ")[2] if is_refusal else _trace(error)
            (report.refused if is_refusal and form not in must else report.wrong)[form] = message
            return False
        return True

    def simulators(some):
        """With an arena, forms share the slots of `note`, so some that pass alone are refused together."""
        try:
            game = module.Host(tuple(functions[form] for form in some))
            return [(vecsim.Simulator(game, _GAMES, device=device, array="numpy", history_rows=1), some)]
        except TranslationError:
            if len(some) == 1:
                assert not is_translated(some[0])
                return []
        return simulators(some[: len(some) // 2]) + simulators(some[len(some) // 2 :])

    for sim, some in simulators([form for form in functions if form in must or is_translated(form)]):
        for which, form in enumerate(some):
            difference = _difference(sim, which, form, wanted[form], report)
            if difference and table.NO_FLOAT in difference and len(some) > 1:  # They may be another's floats.
                difference = _difference(simulators([form])[0][0], 0, form, wanted[form], report)
            if difference:
                report.wrong[form] = difference
    return report


def _is_useful(form, wanted):
    """It is not if Python gives a result only where a length that depends on the game is 0 or 1."""
    varying = [place for place, (_, shape) in enumerate(forms.ARGUMENT.findall(form.text)) if shape == "n"]
    rows = _rows(form)[:, varying] % 6
    return any(notes.is_held(outcome) and (rows[place] > 1).all() for place, outcome in wanted.items())


def _trace(error):
    return "".join(traceback.format_exception(error.__cause__ or error, limit=-3))


def _compiled(sim, which, rows, places):
    """By row, a description of the result. If any raises, then just the first exception."""
    actions = np.full((_GAMES, _MOST_ARGUMENTS + 1), -1, np.float32)
    actions[: len(places), 0], actions[: len(places), 1:] = which, rows[places]
    try:
        sim.step(actions)
        state = sim.positions()
    except Exception as error:
        if not (game := re.search(r", in game (\d+), at ", str(error))):
            raise
        sim.reset(seed=0)
        return {places[int(game[1])]: error}
    return dict(zip(places, map(notes.read, state["log"], state["count"]), strict=False))


def _difference(sim, which, form, wanted, report):
    rows, raising = _rows(form), {}
    for place, outcome in wanted.items():
        if isinstance(outcome, Exception):
            raising.setdefault(type(outcome), []).append(place)
    results = [place for place, outcome in wanted.items() if not isinstance(outcome, Exception)]
    steps = [[place] for all_ in raising.values() for place in all_[:: math.ceil(len(all_) / _RAISING)]]
    unheld = [place for place in results if not notes.is_held(wanted[place])]
    steps += [[place] for place in unheld[:: math.ceil(len(unheld) / _RAISING) or 1]]
    held = sorted({*results} - {*unheld})
    steps += [held[start : start + _GAMES] for start in range(0, len(held), _GAMES)]
    while steps:
        if not (places := steps.pop()):
            continue
        found = _compiled(sim, which, rows, places)
        if len(found) < len(places):  # the games before the one that raised were fine
            cut = places.index(*found)
            steps += [places[cut + 1 :], places[:cut]]
        for place, outcome in found.items():
            arguments = _arguments(form, rows[place])
            if not isinstance(outcome, Exception):
                report.compared.add(form)
            if not _agree(form, arguments, wanted[place], outcome):
                shown = ", ".join(" ".join(repr(each).split()) for each in arguments)
                return (
                    f"with {shown}: Python has {notes.shown(wanted[place])}, compiled {notes.shown(outcome)}"
                )
    return None


def _may_pass_a_double(form, arguments):
    integers = (abs(int(each)) for each in notes.leaves(arguments) if isinstance(each, int | np.integer))
    return max(integers, default=0) >= 2**53 or re.search(r"_(int|huge)_n\b", form.text)


def _agree(form, arguments, wanted, found):
    entry = form.entry
    if isinstance(found, Exception):
        # For such an int, NumPy would take another type than its usual one.
        is_large = re.search(r"np\.|random\.|DISCRETE|_(u?int\d|float\d|bool__)", form.text) and any(
            type(each) is int and each >= 2**63 for each in notes.leaves(arguments)
        )
        return (
            notes.is_same_error(wanted, found)
            or (str(found).startswith(table.NO_FLOAT) and _may_pass_a_double(form, arguments))
            or (entry.stops and re.match(entry.stops, str(found)))
            or (type(found) is OverflowError and (is_large or notes.is_too_large(wanted, found)))
        )
    if isinstance(wanted, Exception):
        return False
    if found is notes.NO_ROOM:  # An odd argument has made the result too long to be compared.
        return form.may_be_refused
    return notes.are_alike(
        wanted,
        found,
        ulps=math.inf if form.name.startswith("random.") else 2 * entry.is_close,
        heeds_zeros=not entry.has_any_zero,
    )
