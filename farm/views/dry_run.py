"""What a run would do, and roughly how long it would take."""

from collections.abc import Sequence
from dataclasses import asdict

from farm.hosts import Host
from farm.plan import Plan
from farm.plan.estimate import CORES, estimate_cost
from farm.views.tables import Table, print_output

_COLUMNS = ("dataset", "trees", "depth", "batch", "kernels", "nodes", "time")


def print_dry_run(plan: Plan, hosts: Sequence[Host], output_format: str) -> None:
    costs = [estimate_cost(item, plan.effort) for item in plan.items]
    rows, records = [], []
    for item, cost in zip(plan.items, costs, strict=True):
        spec = item.workload
        depth = "unlimited" if spec.depth == 0 else spec.depth
        figures = (cost.kernels, f"~{cost.nodes:,}", _duration(cost.total))
        rows.append((spec.dataset, spec.trees, depth, item.batch or "all", *figures))
        sizes = {"batch": item.batch, "kernels": cost.kernels, "estimated_nodes": cost.nodes}
        records.append({**asdict(spec), **sizes, "estimated_seconds": round(cost.total, 1)})

    total, if_else = sum(cost.total for cost in costs), sum(cost.build_if_else for cost in costs)
    names = [host.name for host in hosts]
    notes = [
        f"Hosts: {', '.join(names)}. Each would time {sum(cost.kernels for cost in costs):,} kernels, "
        f"in at least {plan.effort.least} rounds.",
        f"Roughly {_duration(total)}, with cold caches and hosts of {CORES} cores that work side by side.",
        f"Of that, {_duration(if_else)} is compiling the if-else baseline, at about 1 ms a node. "
        "More cores shorten it, and a host's cache keeps it.",
    ]
    document = {"hosts": names, "workloads": records, "estimated_seconds": round(total, 1)}
    print_output(output_format, [Table(_COLUMNS, rows, "Dry run", notes, _COLUMNS[1:])], records, document)


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
