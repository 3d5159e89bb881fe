"""One HTML page that carries its own data and plotting library, and may fetch nothing."""

from collections.abc import Sequence
from datetime import UTC, datetime

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from farm import labels
from farm.analysis.history import histories
from farm.analysis.selection import on_latest_setups
from farm.analysis.side_by_side import SideBySide
from farm.views.alerts import advice, findings
from farm.views.report.figures import heat_maps, history_data, register_figures
from farm_db import Kind, Result, State, Store


def render_report(store: Store, latest: Sequence[Result], last: int) -> str:
    """A page on the series whose latest results are given, with up to `last` points of each."""
    current = on_latest_setups(latest)
    grid = SideBySide(current, store.rematches({result.run for result in current}))
    series = {result.series for result in latest}
    alerts = [alert for alert in store.alerts() if alert.state == State.OPEN and alert.series in series]
    tracked = histories(store, latest, last)
    templates = Environment(loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined)
    return templates.get_template("page.html").render(
        labels=labels,
        advice=advice,
        now=datetime.now(UTC),
        findings=findings(store, alerts),
        stale=[history.latest for history in tracked if Kind.STALE in history.troubles],
        machines={result.machine.host: result.machine for result in current},
        winners={entry.result.machine.host: entry for entry in grid.overall_winners},
        common=len(grid.common),
        series=len(series),
        plotly=get_plotlyjs(),
        data={
            "heat": heat_maps(grid),
            "registers": register_figures(grid),
            "history": history_data(tracked),
            "dates": {run.id: f"{run.started_at:%Y-%m-%d %H:%M:%S}" for run in store.runs()},
        },
    )
