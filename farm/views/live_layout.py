"""The live display's lines: a block for each host where they all fit, else one line a host."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.text import Text

from farm.labels import BASELINES
from farm.views import live_cells as cells
from farm.views.live_cells import cell
from farm.views.live_state import HostState

MOST_WIDTH = 120
_BLOCK_LINES = 3  # beside its kernels: a gap, the host, the titles


def lines(title: str, hosts: Sequence[HostState], seconds: float, width: int, height: int) -> list[Text]:
    width = min(width, MOST_WIDTH)
    heading = _heading(title, hosts, seconds, width)
    room = (height - 2) // len(hosts) - _BLOCK_LINES  # the heading and the cursor take a line each
    if room <= len(BASELINES):
        return [heading, *_list(hosts, seconds, width, height - 2)]
    return [heading, *(line for host in hosts for line in _block(host, seconds, width, room))]


def _heading(title: str, hosts: Sequence[HostState], seconds: float, width: int) -> Text:
    ended = Counter(host.stage for host in hosts if host.ended)
    parts = [f"{ended['done']} of {len(hosts)} hosts done"] if len(hosts) > 1 else []
    parts += [f"{ended['failed']} failed"] if ended["failed"] else []
    status = " · ".join([*parts, f"{int(seconds // 60)}:{int(seconds % 60):02}"])
    return Text.assemble(cell(title, width - len(status), "bold"), (status, "dim"))


def _cpu(host: HostState) -> str:
    return host.machine.cpu if host.machine else ""


def _block(host: HostState, seconds: float, width: int, room: int) -> Iterator[Text]:
    left = width - cells.FIGURES_WIDTH
    name = cell(host.name, min(cell_len(host.name), left // 2), "bold")
    cpu = cell(f"  {_cpu(host)}", left - 3 - name.cell_len, "dim")
    rounds = cell(f"round {host.rounds}" if host.rounds else "", 10, "dim", right=True)
    yield Text()
    yield Text.assemble(
        cells.mark(host, seconds), name, cpu, " ", cells.stage(host, cells.FIGURES_WIDTH - 10), rounds
    )
    if host.workload:
        counter = host.counter and f"{host.counter}  "
        note = " (emulated)" if host.emulated else ""
        yield Text.assemble(
            "  ", cell(f"{counter}{host.workload}{note}", left - 2, "dim"), cells.figure_titles()
        )
    if host.message:
        room -= 1
    if host.kernels:
        yield from _kernels(host, left, room)
    if host.message:
        yield Text.assemble("  ", cells.message(host, width - 2))


def _kernels(host: HostState, left: int, room: int) -> Iterator[Text]:
    shown = [*range(len(BASELINES)), *host.contenders]
    hidden = 0
    if len(shown) > room > len(BASELINES) + 1:
        hidden, room = len(shown) - room + 1, room - 1
    shown = shown[:room]
    name_width = min(max(22, *map(len, host.kernels)) + 3, left - 8)
    times = {at: host.summaries[at].ns_per_row.value for at in shown if at in host.summaries}
    for at in shown:
        is_baseline = at < len(BASELINES)
        style = "bright_black" if is_baseline or host.emulated else "cyan"
        length = left - 2 - name_width
        bar = (
            cells.time_bar(times[at] / max(times.values()), length, style)
            if at in times
            else cell("", length)
        )
        name = cell(
            host.kernels[at] + " ★" * (at == host.winner), name_width - 1, "" if is_baseline else "bold"
        )
        yield Text.assemble("  ", name, " ", bar, cells.figures(host, at))
    if hidden:
        yield Text(f"  and {hidden} more kernels", "dim")


def _list(hosts: Sequence[HostState], seconds: float, width: int, room: int) -> Iterator[Text]:
    """If there are too many, those in trouble or at work come before those that wait or are done."""
    shown, hidden = list(hosts), []
    if len(hosts) > room - 1:
        urgent = sorted(hosts, key=lambda host: (not host.failure, host.ended, host.stage == "wait"))
        hidden = urgent[max(room - 2, 1) :]
        shown = [host for host in hosts if all(host is not other for other in hidden)]
    name_width = min(max(4, *(cell_len(host.name) for host in hosts)), width // 6)
    counter_width = max(2 * len(str(host.item[1])) + 2 if host.counter else 0 for host in hosts)
    stage_width = 13 if width < 100 else 16
    kernel_width = 0 if width < 110 else 24
    cpu_width = width - 4 - name_width - counter_width - stage_width - kernel_width - cells.FIGURES_WIDTH

    titles = (("  host", name_width + 3), ("CPU", cpu_width + 1), ("stage", counter_width + stage_width))
    titles_text = (
        cell(title, length, "dim") for title, length in (*titles, ("  fastest kernel", kernel_width))
    )
    yield Text.assemble(*titles_text, cells.figure_titles())
    for host in shown:
        line = Text.assemble(cells.mark(host, seconds), cell(host.name, name_width, "bold"), " ")
        line += Text.assemble(cell(_cpu(host), cpu_width, "dim"), " ", cell(host.counter, counter_width))
        if host.message:
            line += cells.message(host, width - line.cell_len)
        else:
            line += cells.stage(host, stage_width)
            if (leader := host.leader) is not None:
                line += Text.assemble(
                    cell(f"  {host.kernels[leader]}", kernel_width), cells.figures(host, leader)
                )
        yield line
    if hidden:
        stages = ", ".join(f"{count} {stage}" for stage, count in Counter(h.stage for h in hidden).items())
        yield cell(f"  and {len(hidden)} more hosts: {stages}", width, "dim")
