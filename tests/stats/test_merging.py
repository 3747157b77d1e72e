import itertools

import pytest
from helpers import DICE, assert_same, history_of, whole
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from vecsim import Simulator, stats


def played(games, steps=20, **keywords):
    sim = Simulator(DICE, games, **{"device": "cpu", **keywords})
    sim.run(steps)
    return sim.history


@settings(max_examples=15)
@given(st.lists(st.integers(1, 70), min_size=1, max_size=5), st.sampled_from([0, 30]), st.integers(0, 2**63))
@pytest.mark.unoptimised
def test_shards_merge_into_the_whole(device, sizes, shift, first):
    """With a shift of 30 there are four scores, and so ties everywhere."""
    keywords = {"options": {"shift": shift, "length": 3}, "history_rows": 8}
    starts = itertools.accumulate(sizes, initial=first)
    shards = [
        played(size, first_game=start, device=device, **keywords)
        for size, start in zip(sizes, starts, strict=False)
    ]
    merged, expected = stats.merge(reversed(shards)), played(sum(sizes), first_game=first, **keywords)
    assert_same(whole(merged), whole(expected))
    assert_array_equal(merged.fields, expected.since(0).fields)
    assert_array_equal(stats.ema(merged), stats.ema(expected))
    assert_same(whole(stats.merge([stats.merge(shards[:1]), *shards[1:]])), whole(expected))


@pytest.mark.unoptimised
def test_the_result_has_the_rows_that_all_keep():
    merged = stats.merge([played(5, history_rows=4), played(5, first_game=5).since(10)])
    assert merged.step.tolist() == [17, 18, 19, 20]
    assert merged.totals == played(10).totals


def test_recorders_merge():
    merged = stats.merge([history_of([[1, -5], []]), history_of([[], []]), history_of([[7], [2]])])
    assert (merged.sum.tolist(), merged.min.tolist(), merged.totals.max) == ([3, 2], [-5, 2], 7)


@pytest.mark.unoptimised
def test_histories_that_do_not_belong_together_are_refused():
    for histories, message in (
        ([], "no histories"),
        ([played(5), played(5, 21, first_game=5)], "not at 20 and 21"),
        ([played(5), played(5)], "its own first_game"),
        ([played(5), played(5, first_game=2**31)], "spans at most"),
    ):
        with pytest.raises(ValueError, match=message):
            stats.merge(histories)
    with pytest.raises(TypeError, match="expected a history"):
        stats.merge([[1, 2]])
