"""When a comparison has had enough rounds."""

from collections.abc import Iterable
from dataclasses import dataclass

from farm.stats import Estimate

MAX_ROUNDS = 1000


@dataclass(frozen=True)
class Effort:
    """Rounds stop on the intervals' width or on the clock. Stopping on a verdict would invent findings."""

    least: int = 10  # rounds
    precision: float = 0.01  # the half-width that every interval should reach
    budget: float = 6.0  # seconds of rounds, after which `least` is enough

    def progress(self, rounds: int, seconds: float, speedups: Iterable[Estimate]) -> float:
        """From 0 to 1, which means stop."""
        widest = max((speedup.half_width for speedup in speedups), default=0.0)
        if widest <= self.precision or seconds >= self.budget or rounds >= MAX_ROUNDS:
            return min(1.0, rounds / self.least)
        # An interval narrows with the square root of the rounds.
        return min(rounds / self.least, max(seconds / self.budget, (self.precision / widest) ** 2))
