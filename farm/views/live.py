"""A run's progress on stderr: redrawn in place on a terminal, and plain lines anywhere else."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.text import Text

from farm import events
from farm.labels import BASELINES, setup_label, speedup_text, time_text
from farm.transport.passphrase import ask_passphrase
from farm.views import live_cells, live_layout
from farm.views.live_state import HostState
from farm.views.tables import printable

FRAMES_PER_SECOND = 4  # few, because the controller may be a host that is being timed
QUIET_SECONDS = 10  # between two plain lines on one stage's progress


class Display:
    """Plain lines."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._title = ""
        self._hosts: dict[str, HostState] = {}
        self._notes: set[str] = set()
        self._said: dict[tuple[str, ...], float] = {}

    def note(self, text: str) -> None:
        """A line that stays. It is not said twice."""
        if text not in self._notes:
            self._notes.add(text)
            self._print(text)

    def preparing(self, step: str) -> None:
        self.note(step)

    def begin(self, run: int, hosts: Sequence[str]) -> None:
        self._title = f"farm run {run}"
        self._hosts = {name: HostState(name) for name in hosts}

    def show(self, event: events.Event) -> None:
        host = self._hosts[event.host]
        host.update(event)
        if line := self._line(host, event):
            self._print(f"{host.name}: {line}")

    def ask(self, prompt: str) -> str:
        """For a key's passphrase. Hosts' threads call this, one at a time."""
        return ask_passphrase(prompt)

    def _print(self, text: str) -> None:
        self._console.print(Text(printable(text), "dim"), soft_wrap=True)

    def _line(self, host: HostState, event: events.Event) -> str | None:
        match event:
            case events.Probed():
                return setup_label(event.machine)
            case events.Started():
                return f"{host.workload} ({event.number} of {event.total})"
            case events.Working() | events.Timed():
                key, now = (host.name, str(host.item), host.stage, host.detail), time.monotonic()
                if key in self._said and (host.progress is None or now - self._said[key] < QUIET_SECONDS):
                    return None
                self._said[key] = now
                return f"{host.stage} {f'{host.progress:.0%}' if host.progress else host.detail}".strip()
            case events.Closed() if (leader := host.leader) is not None:
                summary = host.summaries[leader]
                speedups = (
                    f"{speedup_text(summary.speedups[b])} vs {b}" for b in BASELINES if b in summary.speedups
                )
                time_taken = f"{time_text(summary.ns_per_row.value)} ns/row"
                return ", ".join([host.kernels[leader], time_taken, *speedups, f"{summary.rounds} rounds"])
            case events.Retrying():
                return f"will retry {host.detail}"
            case events.Failed():
                return f"failed to {event.stage}: {event.message}"
        return None


class TerminalDisplay(Display):
    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self._step = "Starting"
        self._start = time.monotonic()
        self._drawing = threading.Lock()  # Live draws from a thread of its own
        self._start_drawing()

    def _start_drawing(self) -> None:
        self.live = Live(
            console=self._console,
            get_renderable=self._frame,
            refresh_per_second=FRAMES_PER_SECOND,
            transient=True,
            redirect_stdout=False,
        )
        self.live.start(refresh=True)

    def preparing(self, step: str) -> None:
        self._step = step

    def show(self, event: events.Event) -> None:
        with self._drawing:
            self._hosts[event.host].update(event)

    def ask(self, prompt: str) -> str:
        self.live.stop()
        answer = super().ask(prompt)
        self._start_drawing()
        return answer

    def _frame(self) -> RenderableType:
        seconds, (width, height) = time.monotonic() - self._start, self._console.size
        if not self._hosts:
            return Text.assemble(live_cells.spinner(seconds), live_cells.cell(self._step, width - 2))
        with self._drawing:
            lines = live_layout.lines(self._title, list(self._hosts.values()), seconds, width, height - 1)
        for line in lines:
            line.truncate(width)
        return Group(*lines, Text())  # an echoed ^C would wrap a full last line


@contextmanager
def open_display() -> Iterator[Display]:
    console = Console(stderr=True, highlight=False)
    if console.is_interactive:
        display = TerminalDisplay(console)
        try:
            yield display
        finally:
            display.live.stop()
    else:
        yield Display(console)
