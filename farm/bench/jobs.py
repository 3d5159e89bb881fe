"""Many shell jobs in one trip to a host."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from farm.harness import JOBS_SCRIPT
from farm.transport import HostFailure, Session
from farm.transport.session import SIGNALS
from farm.transport.text import gist, plain_text

_REPORT = re.compile(r"^@job (\d{1,9}) (\d{1,3}) ", re.MULTILINE)
_REPORT_BYTES = 16_000


@dataclass(frozen=True)
class Outcome:
    status: int
    output: str

    @property
    def signal(self) -> str | None:
        return SIGNALS.get(self.status - 128)

    @property
    def problem(self) -> str:
        return (
            f"killed by {self.signal}" if self.signal else gist(self.output) or f"exit status {self.status}"
        )


def run_jobs(
    session: Session,
    jobs: Sequence[str],
    stage: str,
    workers: int,
    timeout: float,
    on_done: Callable[[int], object] = lambda _: None,
) -> list[Outcome]:
    """`on_done` hears each job's number as it ends."""

    def on_line(line: str) -> None:
        if (report := _REPORT.match(line)) and int(report[1]) < len(jobs):
            on_done(int(report[1]))

    if not jobs:
        return []
    functions = "".join(f"job_{number}() {{\n{job}\n}}\n" for number, job in enumerate(jobs))
    output = session.run(
        f"{JOBS_SCRIPT}{functions}run_jobs {min(workers, len(jobs))} {len(jobs)}\n",
        stage=stage,
        timeout=timeout,
        on_line=on_line,
        limit=_REPORT_BYTES * len(jobs),
    ).check()
    _, *fields = _REPORT.split(plain_text(output))
    outcomes = {
        int(number): Outcome(int(status), text.strip())
        for number, status, text in zip(fields[::3], fields[1::3], fields[2::3], strict=True)
    }
    if outcomes.keys() != set(range(len(jobs))):
        raise HostFailure(stage, "some jobs did not run; the workdir may be full or read-only")
    return [outcomes[number] for number in range(len(jobs))]
