"""From the times of paired rounds to a speedup, its interval and a verdict."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from statistics import fmean, median

CONFIDENCE = 0.95
SAME_WITHIN = 0.025  # a difference this small is not worth acting on


class Verdict(StrEnum):
    FASTER = "faster"
    SLOWER = "slower"
    SAME = "same"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Estimate:
    """A geometric mean, with a t interval on the logarithms. A single value says nothing of the spread."""

    log_mean: float
    log_error: float  # the standard error; infinite for a single value
    count: int

    @property
    def value(self) -> float:
        return math.exp(self.log_mean)

    @property
    def low(self) -> float:
        return self.value / (1 + self.half_width)

    @property
    def high(self) -> float:
        return self.value * (1 + self.half_width)

    @property
    def half_width(self) -> float:
        """As a share of the value: 0.02 is 2%."""
        return math.expm1(_t_quantile(self.count - 1) * self.log_error) if self.count > 1 else math.inf

    @property
    def p_value(self) -> float:
        """Two-sided, against a ratio of 1."""
        from scipy.special import stdtr

        if self.count < 2 or not self.log_mean:
            return 1.0
        return (
            float(2 * stdtr(self.count - 1, -abs(self.log_mean) / self.log_error)) if self.log_error else 0.0
        )


def verdict(low: float, high: float) -> Verdict:
    """What a speedup's interval says. Being the same takes evidence too: a wide interval is inconclusive."""
    if low >= 1 / (1 + SAME_WITHIN) and high <= 1 + SAME_WITHIN:
        return Verdict.SAME
    if low > 1:
        return Verdict.FASTER
    return Verdict.SLOWER if high < 1 else Verdict.INCONCLUSIVE


def estimate(values: Iterable[float]) -> Estimate:
    logs = [math.log(value) for value in values]
    count, mean = len(logs), fmean(logs)
    if count == 1:
        return Estimate(mean, math.inf, count)
    return Estimate(mean, math.sqrt(sum((log - mean) ** 2 for log in logs) / (count - 1) / count), count)


def speedup(baseline: Mapping[int, float], kernel: Mapping[int, float]) -> Estimate | None:
    """How many times faster `kernel` is, from times by round number. Only rounds that both ran count."""
    ratios = [baseline[number] / time for number, time in kernel.items() if number in baseline]
    return estimate(ratios) if ratios else None


def process_time(samples: Sequence[float]) -> float:
    """One number for a process's samples."""
    return median(samples)


@cache
def _t_quantile(degrees_of_freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, (1 + CONFIDENCE) / 2))
