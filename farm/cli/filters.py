"""Options that narrow down stored results."""

from pathlib import Path
from typing import Annotated

import typer

HostsFilter = Annotated[str, typer.Option("--hosts", metavar="LIST", help="Only these: names or tag:NAME.")]
MethodFilter = Annotated[str, typer.Option("--method", metavar="LIST", help="Only these methods or groups.")]
DatasetFilter = Annotated[str, typer.Option("--dataset", metavar="LIST", help="Only these data sets.")]
TreesFilter = Annotated[str, typer.Option("--trees", metavar="LIST", help="Only forests of these sizes.")]
DepthFilter = Annotated[str, typer.Option("--depth", metavar="LIST", help="Only forests of these depths.")]

Wanted = dict[str, list[list[str]]]


def wanted(hosts_file: Path | None, hosts: str, method: str, dataset: str, trees: str, depth: str) -> Wanted:
    """For `farm.analysis.selection.select`: by field, the names that each of the user's words stands for."""
    return {
        "host": [_hosts(word, hosts_file) for word in _words(hosts)],
        "method": [_methods(word) for word in _words(method)],
        "dataset": [[word, Path(word).name] for word in _words(dataset)],
        "trees": [[word] for word in _words(trees)],
        "depth": [[word] for word in _words(depth)],
    }


def host_names(hosts: str, hosts_file: Path | None) -> list[str]:
    return [name for word in _words(hosts) for name in _hosts(word, hosts_file)]


def _words(text: str) -> list[str]:
    words = [word.strip() for word in text.split(",") if word.strip()]
    return [] if "all" in words else words


def _hosts(word: str, hosts_file: Path | None) -> list[str]:
    if not word.startswith("tag:"):
        return [word]  # which need not be registered any more
    from farm.hosts import find_hosts_file, load_hosts, select_hosts

    return [host.name for host in select_hosts(load_hosts(find_hosts_file(hosts_file)), [word])]


def _methods(word: str) -> list[str]:
    if word != "paper":
        return [word]
    from farm_generator import GROUPS

    return list(GROUPS[word])
