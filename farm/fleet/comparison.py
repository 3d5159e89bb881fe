"""One host's share of one item of the plan: generate, build, verify, time, and time the winner again."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from farm import events
from farm.bench.bench import Bench, Fault
from farm.bench.build import Toolchain
from farm.bench.sources import Sources
from farm.bench.tally import Tally
from farm.bench.trial import Trial, generate_kernels
from farm.fleet.line import Line
from farm.labels import kernel_label, shape_label
from farm.plan import Item, Plan
from farm.transport import HostFailure, Session
from farm_db import KernelRecord, MachineRecord, Source
from farm_generator import BASELINES, METHODS, Options

NAN_NOTE = "Some rows hold NaN. The assembly methods hand those to the C table walk, which is in their times."


class Comparison:
    def __init__(
        self, line: Line, session: Session, machine: MachineRecord, plan: Plan, item: Item, trial: Trial
    ) -> None:
        self._line, self._machine, self._item, self._trial = line, machine, item, trial
        self._seed = plan.seed
        # An emulator's times mean nothing, so a tighter interval is not worth waiting for.
        self._effort = replace(plan.effort, budget=0) if machine.emulated else plan.effort
        options = item.kernels(session.machine.target, session.machine.isas)
        self._sources = self._generate(session, options)
        self._kernels = [
            KernelRecord(each.method, each.registers, each.pack, each.isa, sources.registers, sources.digest)
            for each, sources in zip(options, self._sources, strict=True)
        ]
        toolchain = Toolchain.of(session)
        self._bench = Bench(session, trial, item.batch, [(toolchain, s) for s in self._sources], line.pause)
        self._reported: set[int] = set()

    def make(self) -> None:
        line, bench, everyone = self._line, self._bench, range(len(self._kernels))
        tally = self._open(everyone, rematch=False)
        line.report("build")
        for complaint in bench.build(lambda progress: line.report("build", progress)):
            line.send(events.Logged(line.host, "build", complaint))
        line.report("verify")
        bench.verify()
        self._time(everyone, tally, rematch=False)

        # The best of many is partly the luckiest, so its figures come from rounds that did not choose it.
        contenders = [position for position in bench.sound if position >= len(BASELINES)]
        if len(contenders) > 1 and not self._machine.emulated:
            finalists = [*range(len(BASELINES)), tally.fastest(contenders)]
            self._time(finalists, self._open(finalists, rematch=True), rematch=True)
        # A kernel that failed part of the way lacks rounds, which leaves the comparison to `resume`.
        if not bench.faults.keys() & tally.summaries().keys():
            line.send(events.Closed(line.host))

    def _generate(self, session: Session, options: Sequence[Options]) -> list[Sources]:
        line = self._line
        line.report("generate")
        try:
            return generate_kernels(
                self._trial, session.machine.target, options, line.pause, lambda p: line.report("generate", p)
            )
        except ValueError as error:  # the forest changed, or a method cannot take it
            raise HostFailure("generate", str(error)) from error

    def _open(self, positions: Sequence[int], rematch: bool) -> Tally:
        workload, kernels = self._trial.record, [self._kernels[position] for position in positions]
        if self._trial.holds_nan and any(METHODS[kernel.method].assembly for kernel in self._kernels):
            workload = replace(workload, notes=f"{workload.notes} {NAN_NOTE}".strip())
        sources = [
            Source(each.digest, each, {unit.name: tuple(unit.reads) for unit in each.units})
            for each in map(self._sources.__getitem__, positions)
        ]
        host, item = self._line.host, self._item
        opened = events.Opened(
            host, item.slot(host), self._machine, workload, item.batch, kernels, sources, rematch
        )
        self._line.send(opened)
        return Tally({name: at for at, name in enumerate(BASELINES)}, self._line.wait_for(opened.earlier))

    def _time(self, positions: Sequence[int], tally: Tally, rematch: bool) -> None:
        """The bench knows a kernel by its position in the sweep; the events, by its place in `positions`."""
        line, bench, places = self._line, self._bench, {position: at for at, position in enumerate(positions)}

        def sound() -> dict[int, int]:
            return {position: at for position, at in places.items() if position not in bench.faults}

        wrong = {
            places[each]: False for each, fault in bench.faults.items() if fault.wrong and each in places
        }
        line.send(events.Verified(line.host, dict.fromkeys(sound().values(), True) | wrong))
        self._report_faults()
        progress = tally.progress(self._effort, sound().values())
        line.report("rematch" if rematch else "time", progress)
        while progress < 1:
            random = Random(repr((self._seed, self._item.slot(line.host), rematch, tally.next_round)))
            timed = bench.time_round(tally.next_round, list(sound()), random)
            timed = replace(timed, samples={places[position]: ns for position, ns in timed.samples.items()})
            tally.add(timed)
            progress = tally.progress(self._effort, sound().values())
            if timed.samples:
                line.send(events.Timed(line.host, timed, tally.summaries(), progress))
                line.rounds += 1
            self._report_faults()

    def _report_faults(self) -> None:
        """One failure for all the kernels that share a cause."""
        victims: dict[Fault, list[str]] = {}
        for position in sorted(self._bench.faults.keys() - self._reported):
            victims.setdefault(self._bench.faults[position], []).append(kernel_label(self._kernels[position]))
            self._reported.add(position)
        workload = self._trial.record
        for fault, names in victims.items():
            who = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
            where = f"{workload.dataset}, {shape_label(workload)}"
            self._line.send(events.Failed(self._line.host, fault.stage, f"{who} on {where}: {fault.message}"))
