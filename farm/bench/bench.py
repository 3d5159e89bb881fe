"""Some kernels and one workload on one host. A kernel that fails is set aside, and the others go on."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from random import Random
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field, ValidationError

from farm.bench import quiet
from farm.bench.build import COMPILE_SECONDS, Toolchain, build, object_name
from farm.bench.jobs import Outcome, run_jobs
from farm.bench.sources import Sources, kept_path
from farm.bench.trial import Trial
from farm.harness import harness, paddings
from farm.transport import HostFailure, Session, shell_words
from farm_db import Round

# A process is taken for endless after these seconds, plus some for each million steps of its work.
PATIENCE_SECONDS = 30
SECONDS_PER_MILLION = 1
NODES_PER_STEP = 20  # a vector kernel may visit every node in each call, however few its rows


class _Verification(BaseModel):
    checked: int
    wrong: int
    first: str


class _Timing(BaseModel):
    cpu: int
    khz: int
    load: float = Field(allow_inf_nan=False)
    samples: list[Annotated[float, Field(gt=1e-6, lt=1e15)]] = Field(min_length=1)


Report = TypeVar("Report", _Verification, _Timing)


@dataclass(frozen=True)
class Fault:
    stage: str
    message: str
    wrong: bool = False  # its predictions


class Bench:
    """Kernels are known by their position. Call `build`, `verify`, then `time_round` as often as needed."""

    def __init__(
        self,
        session: Session,
        trial: Trial,
        batch: int | None,
        kernels: Sequence[tuple[Toolchain, Sources]],
        pause: quiet.Pause = lambda: time.sleep(0.05),
    ) -> None:
        self.faults: dict[int, Fault] = {}
        self._session, self._trial, self._batch, self._kernels = session, trial, batch, kernels
        self._pause = pause
        calls = trial.record.rows / batch if batch else 1
        steps = trial.decisions + calls * trial.record.nodes / NODES_PER_STEP
        self._patience = round(PATIENCE_SECONDS + SECONDS_PER_MILLION * steps / 1e6)
        own = Toolchain.of(session)
        # Whatever the kernels' flags, the harness's loop must be fast and its checks must see NaN.
        strict = replace(own, cflags=f"{own.cflags} -O2 -fno-fast-math")
        self._support = [(strict, Sources.keep(part)) for part in (harness(), paddings())]
        self._harness, self._paddings = (self._objects_of(*part) for part in self._support)
        self._objects = [self._objects_of(*kernel) for kernel in kernels]

    @property
    def sound(self) -> list[int]:
        return [position for position in range(len(self._kernels)) if position not in self.faults]

    def build(self, progress: Callable[[float], object] = lambda _: None) -> list[str]:
        """Returns what the compiler said."""
        units = [
            (toolchain, u) for toolchain, sources in (*self._support, *self._kernels) for u in sources.units
        ]
        outcomes = build(self._session, units, progress)
        failed = {name: outcome.problem for name, outcome in outcomes.items() if outcome.status}
        for name in failed.keys() & {*self._harness, *self._paddings}:
            raise HostFailure("build", failed[name])
        for position, objects in enumerate(self._objects):
            if problem := next((failed[name] for name in objects if name in failed), None):
                self.faults[position] = Fault("build", problem)
        return list(dict.fromkeys(outcome.output for outcome in outcomes.values() if outcome.output))

    def verify(self) -> None:
        self._session.put({self._trial.rows_file: kept_path(self._trial.rows_file)})
        linked = self._link(self.sound, Random(0))
        for position, report in self._execute(linked, "verify", _Verification).items():
            if report.wrong:
                message = f"{report.wrong:,} of {report.checked:,} predictions are wrong; {report.first}"
                self.faults[position] = Fault("verify", message, wrong=True)

    def time_round(self, number: int, positions: Sequence[int], random: Random) -> Round:
        """One fresh process for each kernel, in a random order, each with its code in a fresh place."""
        with quiet.timing(self._pause) if self._session.machine.is_controller else nullcontext():
            start = time.monotonic()
            order = self._link(random.sample(positions, len(positions)), random)
            reports = self._execute(order, "time", _Timing)
        conditions: dict[str, object] = {"order": order, "seconds": round(time.monotonic() - start, 3)}
        if last := next(reversed(reports.values()), None):
            conditions |= {"cpu": last.cpu if last.cpu >= 0 else "unpinned", "load": last.load}
            conditions |= {"khz": last.khz} if last.khz else {}
        return Round(number, {position: report.samples for position, report in reports.items()}, conditions)

    def _objects_of(self, toolchain: Toolchain, sources: Sources) -> list[str]:
        return [object_name(self._session, toolchain, unit) for unit in sources.units]

    def _link(self, positions: Sequence[int], random: Random) -> list[int]:
        """Links them all before any is run, and returns those that linked."""
        jobs = []
        for position in positions:
            # The kernel's own objects keep their order, as in the library that a user takes home.
            objects = [*self._objects[position], *self._harness]
            for padding in self._paddings * 3:
                if random.random() < 0.5:
                    objects.insert(random.choice((0, random.randrange(len(objects)))), padding)
            listed = " ".join(f'"$CACHE/{name}"' for name in objects)
            jobs.append(f"{self._kernels[position][0].command} -o kernel.{position} {listed} -lm")
        outcomes = run_jobs(self._session, jobs, "build", self._session.machine.cores, COMPILE_SECONDS)
        return list(self._successes(dict(zip(positions, outcomes, strict=True)), "build"))

    def _execute(self, positions: Sequence[int], stage: str, kind: type[Report]) -> dict[int, Report]:
        host = self._session.host
        arguments = (
            f'{stage} "$CACHE/{self._trial.rows_file}" {self._batch or 1 << 40} '
            f"{-1 if host.cpu is None else host.cpu} {self._patience}"
        )
        jobs = [
            f"exec {shell_words(host.emulator)} ./kernel.{position} {arguments}" for position in positions
        ]
        workers = 1 if stage == "time" else self._session.machine.cores
        outcomes = run_jobs(self._session, jobs, stage, workers, self._patience * (len(jobs) + 1))
        reports = {}
        for position, output in self._successes(dict(zip(positions, outcomes, strict=True)), stage).items():
            try:
                reports[position] = kind.model_validate_json(output.rpartition("\n")[2])
            except ValidationError:
                self.faults[position] = Fault(stage, f"it printed {output[:200]!r} in place of a report")
        return reports

    def _successes(self, outcomes: Mapping[int, Outcome], stage: str) -> dict[int, str]:
        for position, outcome in outcomes.items():
            if outcome.signal == "SIGALRM":
                self.faults[position] = Fault(stage, f"did not end within {self._patience} s")
            elif outcome.status:
                self.faults[position] = Fault(stage, outcome.problem)
        return {position: outcome.output for position, outcome in outcomes.items() if not outcome.status}
