"""All of one host's work in a run, with another try after a passing fault."""

from collections.abc import Sequence

from farm import events
from farm.bench.trial import Trial
from farm.fleet.comparison import Comparison
from farm.fleet.line import Line
from farm.hosts import Host
from farm.plan import Item, Plan
from farm.transport import Cancelled, HostFailure, Session, open_session
from farm_db import MachineRecord

RETRY_SECONDS = (1.0, 3.0, 8.0)  # the waits between tries that get nowhere


class Visit:
    def __init__(
        self, line: Line, host: Host, run: int, plan: Plan, work: Sequence[tuple[Item, Trial]]
    ) -> None:
        self._line, self._host, self._run, self._plan = line, host, run, plan
        self._work = work
        self._done = 0

    def __call__(self) -> None:
        """Ends with the event Ended, whatever happens."""
        line, bug = self._line, None
        try:
            self._persist()
        except HostFailure as failure:
            line.send(events.Failed(line.host, failure.stage, failure.message))
        except OSError as error:
            line.send(events.Failed(line.host, "generate", f"on the controller: {error}"))
        except Cancelled:
            pass
        except BaseException as error:
            bug = error
        line.send(events.Ended(line.host, bug))

    def _persist(self) -> None:
        line, waits = self._line, iter(RETRY_SECONDS)
        while True:
            before = line.rounds
            try:
                return self._try()
            except HostFailure as failure:
                if line.rounds > before:
                    waits = iter(RETRY_SECONDS)
                if not failure.passing or (seconds := next(waits, None)) is None:
                    raise
                line.send(events.Retrying(line.host, failure.stage, failure.message))
                if line.cancel.wait(seconds):
                    raise Cancelled from failure

    def _try(self) -> None:
        line = self._line
        line.report("connect")
        with open_session(self._host, line.cancel, self._on_wait, line.ask) as session:
            machine = machine_record(session)
            line.send(events.Probed(line.host, machine))
            session.lock(f"run {self._run}")
            for item, trial in self._work[self._done :]:
                line.send(
                    events.Started(line.host, self._done + 1, len(self._work), trial.record, item.batch)
                )
                Comparison(line, session, machine, self._plan, item, trial).make()
                self._done += 1
                session.trim()

    def _on_wait(self, reason: str) -> None:
        self._line.send(events.Working(self._line.host, "wait", detail=reason.removeprefix("waiting ")))


def machine_record(session: Session) -> MachineRecord:
    host, machine = session.host, session.machine
    return MachineRecord(
        host=host.name,
        hardware=machine.hardware,
        arch=machine.target.arch,
        system=machine.system,
        cpu=machine.cpu,
        emulated=machine.emulated,
        cc=host.cc,
        compiler=machine.compiler,
        cflags=host.cflags,
    )
