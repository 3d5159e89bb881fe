"""What the rounds of a comparison come to, and whether there are enough of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from farm.plan import Effort
from farm.stats import Estimate, estimate, process_time, speedup
from farm_db import Interval, Round, Summary


class Tally:
    def __init__(self, baselines: Mapping[str, int], earlier: Iterable[Round] = ()) -> None:
        """`baselines` gives the position of each kernel that the others are held against."""
        self.times: dict[int, dict[int, float]] = defaultdict(dict)  # by position, then by round
        self.next_round = 0
        self._baselines = baselines
        self._seconds = 0.0
        for round_ in earlier:
            self.add(round_)

    def add(self, round_: Round) -> None:
        for position, samples in round_.samples.items():
            self.times[position][round_.number] = process_time(samples)
        self.next_round = round_.number + 1
        self._seconds += round_.conditions["seconds"]

    def progress(self, effort: Effort, positions: Collection[int]) -> float:
        """From 0 to 1, which means that these kernels need no more rounds."""
        if not positions:
            return 1.0
        speedups = (each for position in positions for each in self._speedups(position).values())
        return effort.progress(
            min(len(self.times[position]) for position in positions), self._seconds, speedups
        )

    def summaries(self) -> dict[int, Summary]:
        return {
            position: Summary(
                len(times),
                _interval(estimate(times.values())),
                {name: _interval(each) for name, each in self._speedups(position).items()},
            )
            for position, times in self.times.items()
            if times
        }

    def fastest(self, positions: Iterable[int]) -> int:
        return min(positions, key=lambda position: estimate(self.times[position].values()).value)

    def _speedups(self, position: int) -> dict[str, Estimate]:
        ratios = {
            name: speedup(self.times.get(at, {}), self.times[position])
            for name, at in self._baselines.items()
        }
        return {name: ratio for name, ratio in ratios.items() if ratio}


def _interval(found: Estimate) -> Interval:
    return (
        Interval(found.value, found.low, found.high) if found.count > 1 else Interval(found.value, None, None)
    )
