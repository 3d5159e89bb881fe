"""Intervals, verdicts and the stopping rule."""

import math
from random import Random

import pytest
from scipy.stats import ttest_1samp

from farm.bench.tally import Tally
from farm.plan import Effort
from farm.stats import estimate, speedup, verdict
from farm_db import Round


def test_agrees_with_scipys_t_test():
    ratios = [1.02, 1.07, 0.99, 1.05, 1.04]
    expected = ttest_1samp(list(map(math.log, ratios)), 0)
    found = estimate(ratios)
    assert found.p_value == pytest.approx(expected.pvalue)
    assert (found.low, found.high) == pytest.approx(list(map(math.exp, expected.confidence_interval())))


def test_only_shared_rounds_are_paired():
    assert speedup({0: 4, 1: 6, 2: 1000}, {0: 2, 1: 3, 3: 1}).value == pytest.approx(2)
    assert speedup({0: 1}, {1: 1}) is None


def test_one_round_proves_nothing():
    single = estimate([3.0])
    assert (single.low, single.high, single.p_value) == (0, math.inf, 1)


@pytest.mark.parametrize(
    ("low", "high", "word"),
    [(1.01, 1.2, "faster"), (0.8, 0.99, "slower"), (0.99, 1.02, "same"), (0.9, 1.1, "inconclusive")],
)
def test_verdicts(low, high, word):
    assert verdict(low, high) == word


def simulate(random, effort, noise, truth=1.3):
    """Rounds of 0.1 s on a machine whose speed drifts."""
    tally, drift = Tally({"baseline": 0}), 1.0
    while tally.progress(effort, [0, 1]) < 1:
        drift *= random.lognormvariate(0, 0.03)
        samples = {at: [ns * drift * random.lognormvariate(0, noise)] for at, ns in enumerate((truth, 1.0))}
        tally.add(Round(tally.next_round, samples, {"seconds": 0.1}))
    return tally.summaries()[1]


def test_rounds_stop_on_width_or_budget_but_not_before_ten():
    assert simulate(Random(1), Effort(), noise=0.001).rounds == 10
    assert simulate(Random(1), Effort(budget=2.95), noise=0.2).rounds == 30
    between = simulate(Random(1), Effort(), noise=0.02)
    assert 10 < between.rounds < 60
    assert between.speedups["baseline"].high / between.speedups["baseline"].value <= 1.01


def test_the_interval_holds_the_truth_under_the_stopping_rule():
    random = Random(0)
    intervals = [simulate(random, Effort(), noise=0.015).speedups["baseline"] for _ in range(400)]
    assert 0.91 <= sum(low <= 1.3 <= high for _, low, high in intervals) / len(intervals) <= 0.98
