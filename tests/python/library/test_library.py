"""Every function, method and operator that rules may use gives Python's result, or is refused."""

import bisect
import collections
import heapq
import itertools
import logging
import operator
import random
import runpy
import warnings
from collections.abc import Mapping

import numpy as np
import pytest
from helpers import ROOT
from python.library import forms, judge, table

from vecsim.kernels import abi
from vecsim.translator.frontend.calling import registry
from vecsim.translator.library.prelude import containers
from vecsim.translator.library.prelude.random import Random

pytestmark = pytest.mark.unoptimised

NAMES = {name for name, _ in forms.ENTRIES}
TOGETHER = 100  # forms in a build


def check(batch, folder, device="cpu"):
    together = 20 if batch and batch[0].name == "frozenset" else TOGETHER  # Each of those takes a round.
    for start in range(0, len(batch), together):
        report = judge.compare(batch[start : start + together], folder, device)
        assert not report.wrong, str(report)


def one_that_gives_a_result(name, entry, generator):
    template = generator.choice([each for each in forms.templates(entry) if not each.startswith("?")])
    cases = forms.expansions(name, entry, template, generator)
    return next((form for _, form in zip(range(20), cases, strict=False) if judge.gives_result(form)), None)


@pytest.mark.parametrize("part", [0, *(pytest.param(part, marks=pytest.mark.slow) for part in range(1, 12))])
def test_a_form_of_each_function(part, device, tmp_path):
    generator = random.Random(part)
    sample = [one_that_gives_a_result(name, entry, generator) for name, entry in forms.ENTRIES[part::12]]
    report = judge.compare([*filter(None, sample)], tmp_path, device)
    assert not report.wrong, str(report)
    assert len(report.compared) > 0.9 * len(sample)


def test_what_is_easy_to_get_wrong(device, tmp_path):
    texts = [
        "np.asarray(_float64_5, np.float32)",
        "int(math.log(2 ** (_count_ % 64), 2))",
        "math.dist(_int8_2, _int8_2)",
        "math.isclose((x := _float_), x * (1 + _small_ * 3e-10))",
        "math.sqrt(_float_)",
        "math.fsum(_float64_5)",
        "round(_decimal_, 2), sum(_float_5)",
        "np.divmod(_int8_5, _int8_5), _float32_5.argmax()",
        "_dense32_300[: 2 * _count_].sum(), (_dense64_9x10.T * 3).mean(0)",
        "_float32_ // _float32_",
        "max(_float32_, 0), min(0.0, _float_), min(np.float32(0), _float32_)",
        "np.clip(_int16_5, _float_, _int_)",
        "np.roll(_int64_0, _small_), np.sort(_uint8_0)",
        "set(_small_5) & {0, 1}",
    ]
    batch = [forms.Form("", table.Entry("", ""), text, False) for text in texts]
    report = judge.compare(batch, tmp_path, device)
    assert not report.wrong, str(report)


def test_what_is_sure_to_raise_does_not_end_the_step_in_silence_if_the_array_is_empty(tmp_path):
    form = forms.Form("", table.Entry("", "", stops="compiled rules cannot do"), "_int8_n ** -1", False)
    report = judge.compare([form], tmp_path)
    assert not report.wrong, str(report)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "entry"), forms.ENTRIES, ids=[name for name, _ in forms.ENTRIES])
def test_all_its_forms(name, entry, tmp_path):
    check([*forms.listed(name, entry, most=256)], tmp_path)


@pytest.mark.slow
# NumPy complains as it frees an operand, if `add.at` raises where they overlap.
@pytest.mark.filterwarnings("ignore:.*array_dealloc:pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(("name", "entry"), forms.ENTRIES, ids=[name for name, _ in forms.ENTRIES])
def test_any_other_argument_is_heeded_or_refused(name, entry, tmp_path):
    form = one_that_gives_a_result(name, entry, random.Random(0))
    check([*forms.variants(form)] if form else [], tmp_path)


@pytest.mark.parametrize(
    ("text", "python_text"),
    [
        ("np.float32(_float_)", "np.float64(_float_)"),
        ("_float_ * 1.0", "_float_ + 0.0"),
        ("_int8_5[:]", "_int8_5.copy()"),
        ("_int8_5[None]", "_int8_5"),
        ("[1][_small_]", "{0: 1, -1: 1}[_small_]"),
    ],
    ids=["type", "sign of zero", "alias", "shape", "exception"],
)
def test_a_difference_is_noticed(text, python_text, tmp_path):
    """As plain Python, every value is known."""
    form = forms.Form("", table.Entry("", ""), f"{python_text} if is_known(rows) else {text}", False)
    assert "Python has" in judge.compare([form], tmp_path).wrong[form]


def _is_protocol(function):
    """test_protocols.py has these."""
    return getattr(function, "__name__", "").startswith("__")


def test_the_table_has_all_that_is_compiled():
    listed = [forms.real(name) for name in NAMES]
    listed += [np.dtype(code).type for code in "ilqILQ"]  # other names of the integers
    listed += [delattr, vars, super, *(each for each in registry.FUNCTIONS if _is_protocol(each))]
    listed += [np.random.default_rng, np.random.RandomState]  # test_generators.py has these.
    listed += [
        np.random.PCG64,
        np.random.Generator,
        np.random.seed,
        random.Random,
        Mapping.items,
        collections.OrderedDict,
        warnings.catch_warnings,
        *abi.CLOCKS,
    ]
    listed += [operator.getitem, itertools.groupby, itertools.islice]  # tests/objects has these and the next.
    listed += [*vars(heapq).values(), *vars(bisect).values()]
    unlisted = [
        function
        for function, meaning in registry.FUNCTIONS.items()
        if function not in listed
        and meaning is not registry.FUNCTIONS[logging.debug]  # which does nothing, as `print` does
        and not str(getattr(function, "__module__", "")).startswith(
            ("vecsim", "gymnasium")
        )  # See tests/compiled.
    ]
    assert unlisted == []
    members = {".".join(key) for key in (*registry.METHODS, *registry.PROPERTIES)}
    for family, kind in {"set": containers.Set, "deque": containers.Deque, "random": Random}.items():
        members |= {
            f"{family}.{name}" for name in dir(kind) if not name.startswith(("_", "draw_", "below_end"))
        }
    assert members - NAMES == set()


def test_the_reference_lists_the_table():
    """After a change, run docs/generate.py."""
    generate = runpy.run_path(str(ROOT / "docs" / "generate.py"))
    page = (ROOT / "docs" / "python-reference.md").read_text(encoding="utf-8")
    assert generate["GENERATED"].findall(page) == generate["library"]()
