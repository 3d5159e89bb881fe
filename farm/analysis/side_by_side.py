"""Results as a grid of workloads, hosts and kernels, with its means and winners."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

from farm import labels
from farm.analysis.selection import setup_of
from farm_db import Interval, KernelRecord, Result, Summary


@dataclass(frozen=True)
class Entry:
    """A result, or a mean of several, under the names that place it in the grid."""

    workload: str
    host: str
    run: int | None  # set only where runs are told apart
    kernel: str
    summary: Summary
    result: Result  # for a mean, any of those behind it


class SideBySide:
    def __init__(self, results: Iterable[Result], rematches: Iterable[Result] = (), by_run: bool = False):
        timed = sorted((each for each in results if each.summary and each.finished), key=lambda each: each.id)
        # Between runs, a change of compiler or flags is the very thing to compare.
        hosts = unique_names(
            timed,
            lambda result: setup_of(result.machine)[: 2 if by_run else None],
            lambda result: labels.host_label(result.machine),
        )
        workloads = unique_names(
            timed, lambda each: (each.workload.digest, each.batch), labels.workload_label
        )
        widest: dict[tuple[str, str], str] = {}
        for result, host in zip(timed, hosts, strict=True):
            key = host, result.kernel.method
            widest[key] = max(widest.get(key, ""), result.kernel.isa or "", key=_isa_rank)
        latest: dict[Hashable, Entry] = {}
        for result, host, workload in zip(timed, hosts, workloads, strict=True):
            assert result.summary
            name = _row_name(result.kernel, widest[host, result.kernel.method])
            run = result.run if by_run else None
            latest[workload, host, run, name] = Entry(workload, host, run, name, result.summary, result)
        self.entries = list(latest.values())
        self._rematches = {(result.run, result.series): result for result in rematches}

    @cached_property
    def common(self) -> list[str]:
        """The workloads that every host finished, in every run. An emulated host holds no other back."""
        hardware = [entry for entry in self.entries if not entry.result.machine.emulated] or self.entries
        finished = [{entry.workload for entry in each} for each in grouped(hardware, _host_and_run)]
        workloads = dict.fromkeys(entry.workload for entry in hardware)
        return [workload for workload in workloads if all(workload in each for each in finished)]

    @cached_property
    def means(self) -> list[Entry]:
        """Geometric means over the common workloads, for each kernel that a host timed on all of them."""
        common = set(self.common)
        shared = (entry for entry in self.entries if entry.workload in common)
        return [
            replace(group[0], workload="", summary=mean_summary([entry.summary for entry in group]))
            for group in grouped(shared, lambda entry: (entry.host, entry.run, entry.kernel))
            if len(group) == len(common)
        ]

    @cached_property
    def winners(self) -> list[Entry]:
        """Each host's best kernel for each workload, from its fresh rounds where it was timed again."""
        groups = grouped(self.entries, lambda entry: (entry.workload, entry.host, entry.run))
        return [self._rematched(best_of(group)) for group in groups]

    @cached_property
    def overall_winners(self) -> list[Entry]:
        if len(self.common) == 1:
            return [entry for entry in self.winners if entry.workload in self.common]
        return [best_of(group) for group in grouped(self.means, _host_and_run)]

    def _rematched(self, entry: Entry) -> Entry:
        fresh = self._rematches.get((entry.result.run, entry.result.series))
        return replace(entry, summary=fresh.summary, result=fresh) if fresh and fresh.summary else entry


def best_of(entries: Iterable[Entry]) -> Entry:
    """By the speedup over `native`, which is paired, and so holds between runs where times do not."""
    return max(entries, key=lambda entry: entry.summary.speedups.get("native", (1.0,))[0])


def ranks(entries: Sequence[Entry]) -> list[int | None]:
    """1 for the least time. Emulated times have no rank."""
    times = [None if each.result.machine.emulated else each.summary.ns_per_row.value for each in entries]
    ordered = sorted(filter(None, times))
    return [ordered.index(time) + 1 if time else None for time in times]


def grouped(entries: Iterable[Entry], key: Callable[[Entry], Hashable]) -> list[list[Entry]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    return list(groups.values())


def unique_names(
    results: Sequence[Result], identity: Callable[[Result], Hashable], label: Callable[[Result], str]
) -> list[str]:
    """A name for each result. Different things that would bear the same name are numbered."""
    names: dict[Hashable, str] = {}
    uses: dict[str, int] = defaultdict(int)
    identities = list(map(identity, results))
    for key, result in zip(identities, results, strict=True):
        if key not in names:
            name = label(result)
            uses[name] += 1
            names[key] = name if uses[name] == 1 else f"{name} #{uses[name]}"
    return [names[key] for key in identities]


def mean_summary(summaries: Sequence[Summary]) -> Summary:
    shared = [name for name in labels.BASELINES if all(name in each.speedups for each in summaries)]
    speedups = {name: _mean([each.speedups[name] for each in summaries]) for name in shared}
    rounds = sum(each.rounds for each in summaries)
    return Summary(rounds, _mean([each.ns_per_row for each in summaries]), speedups)


def _mean(intervals: Sequence[Interval]) -> Interval:
    """Workloads are timed apart, so their errors are independent and add in quadrature."""
    value = math.exp(fmean(math.log(each.value) for each in intervals))
    widths = [math.log(each.high / each.value) for each in intervals if each.high]
    if len(widths) < len(intervals):
        return Interval(value, None, None)
    margin = math.exp(math.hypot(*widths) / len(widths))
    return Interval(value, value / margin, value * margin)


def _host_and_run(entry: Entry) -> Hashable:
    return entry.host, entry.run


def _isa_rank(isa: str) -> tuple[bool, bool, str]:
    return bool(isa), isa != "scalar", isa  # avx2 sorts before avx512


def _row_name(kernel: KernelRecord, widest_isa: str) -> str:
    """The same on every host: without its clamped registers, nor its instructions unless they are capped."""
    isa = None if kernel.isa == widest_isa else kernel.isa
    return labels.kernel_label(replace(kernel, registers=None, isa=isa))
