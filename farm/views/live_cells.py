"""The pieces of the live display. Each has an exact width, so that lines never wrap."""

from rich.text import Text

from farm.labels import BASELINES, time_text
from farm.stats import Verdict, verdict
from farm.views.live_state import HostState
from farm.views.tables import printable
from farm_db import Interval

TIME_WIDTH = 8
SPEEDUP_WIDTH = 13
FIGURES_WIDTH = TIME_WIDTH + SPEEDUP_WIDTH * len(BASELINES)

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_STAGE_STYLES = {"time": "cyan", "rematch": "magenta", "wait": "yellow", "retry": "yellow"}
_STAGE_STYLES |= {"done": "green", "failed": "red"}
_VERDICT_STYLES = {Verdict.FASTER: "bold green", Verdict.SLOWER: "red"}


def cell(text: str, width: int, style: str = "", right: bool = False) -> Text:
    drawn = Text(" ".join(printable(text).splitlines()).replace("\t", " "), style)
    drawn.truncate(max(width, 1), overflow="ellipsis")
    drawn.align("right" if right else "left", max(width, 0))
    return drawn


def spinner(seconds: float) -> Text:
    return Text(f"{_SPINNER[int(seconds * 4) % len(_SPINNER)]} ", "cyan")


def mark(host: HostState, seconds: float) -> Text:
    if host.ended:
        return Text("✗ ", "bold red") if host.failure else Text("✓ ", "bold green")
    return Text("! ", "bold red") if host.failure else spinner(seconds)


def stage(host: HostState, width: int) -> Text:
    """Its name, and a bar where its progress is known."""
    style = _STAGE_STYLES.get(host.stage, "blue")
    if host.progress is None:
        return cell(host.stage, width, style)
    name = cell(host.stage, max(6, len(host.stage) + 1), style)
    length = width - len(name)
    done = round(length * min(host.progress, 1))
    return Text.assemble(name, ("━" * done, style), ("─" * (length - done), "dim"))


def message(host: HostState, width: int) -> Text:
    return cell(host.message, width, "yellow" if host.detail else "red")


def time_bar(share: float, width: int, style: str) -> Text:
    return cell("▆" * max(1, round(share * width)), width, style)


def figure_titles() -> Text:
    titles = (cell(f"vs {baseline}", SPEEDUP_WIDTH, "dim", right=True) for baseline in BASELINES)
    return Text.assemble(cell("ns/row", TIME_WIDTH, "dim", right=True), *titles)


def figures(host: HostState, position: int) -> Text:
    """A kernel's time, and its speedup over each baseline."""
    if (summary := host.summaries.get(position)) is None:
        right = host.right.get(position)
        text, style = {None: ("", ""), True: ("verified", "dim"), False: ("wrong predictions", "bold red")}[
            right
        ]
        return cell(text, FIGURES_WIDTH, style)
    speedups = (
        _speedup(summary.speedups.get(baseline) if at != position else None, host.emulated)
        for at, baseline in enumerate(BASELINES)
    )
    time = cell(time_text(summary.ns_per_row.value), TIME_WIDTH, "dim" if host.emulated else "", right=True)
    return Text.assemble(time, *speedups)


def _speedup(speedup: Interval | None, emulated: bool) -> Text:
    if speedup is None:
        return cell("", SPEEDUP_WIDTH)
    ratio, low, high = speedup.value, speedup.low or 0.0, speedup.high or float("inf")
    half_width = high / ratio - 1
    spread = "" if half_width >= 1 else f"±{half_width:.{0 if half_width >= 0.0995 else 1}%}"
    style = "dim" if emulated else _VERDICT_STYLES.get(verdict(low, high), "")
    digits = 2 if ratio < 9.995 else 1 if ratio < 99.95 else 0
    return Text.assemble(
        cell(f"{ratio:.{digits}f}x", 7, style, right=True), cell(spread, 6, "dim", right=True)
    )
