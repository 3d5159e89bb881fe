"""Finding and reading hosts.toml, and choosing among its hosts."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from farm.errors import InputError, unknown_name
from farm.hosts.host import Host
from farm.toml_file import read_toml, validate

FILE_NAME = "hosts.toml"


def find_hosts_file(given: Path | None = None) -> Path | None:
    """The file that the user named, else the nearest one here or in a parent folder."""
    if named := given or os.environ.get("FARM_HOSTS"):
        return Path(named).expanduser().absolute()
    here = Path.cwd()
    return next((folder / FILE_NAME for folder in (here, *here.parents) if _is_own(folder / FILE_NAME)), None)


def _is_own(path: Path) -> bool:
    """Whether the file exists. It names programs to run, so a stranger's (say, in /tmp) is refused."""
    if not path.is_file():
        return False
    if path.stat().st_uid not in (os.getuid(), 0, Path.cwd().stat().st_uid):
        raise InputError(f"{path} belongs to another user. If you trust it, name it with --hosts-file.")
    return True


def load_hosts(path: Path | None) -> list[Host]:
    if path is None:
        return [Host(name="local", local=True)]
    return [parse_host(name, entry, path) for name, entry in entries_of(read_toml(path), path).items()]


def entries_of(document: Mapping[str, Any], path: Path) -> Mapping[str, Any]:
    for key in document:
        if key != "hosts":
            raise InputError(
                f"{path}: {unknown_name('key', key, ['hosts'])} A host starts with [hosts.NAME]."
            )
    entries = document.get("hosts", {})
    if not isinstance(entries, Mapping) or not all(isinstance(each, Mapping) for each in entries.values()):
        raise InputError(f"{path}: each host needs a table of its own, which starts with [hosts.NAME].")
    return entries


def parse_host(name: str, entry: Mapping[str, Any], path: Path) -> Host:
    where = f"{path}, host {name!r}"
    if "name" in entry:
        raise InputError(f"{where}: remove `name`; the name is the one in [hosts.NAME].")
    for key, value in entry.items():
        if isinstance(value, Mapping):
            raise InputError(f'{where}: a name with a dot needs quotes, as in [hosts."{name}.{key}"].')
    host = validate(Host, {"name": name, **entry}, where)
    # These files are the controller's, and mean the same from any working folder.
    files = {"identity_file": host.identity_file, "ssh_config": host.ssh_config}
    return host.model_copy(
        update={key: str(path.parent / os.path.expanduser(file)) for key, file in files.items() if file}  # noqa: PTH111
    )


def select_hosts(hosts: Sequence[Host], selectors: Iterable[str]) -> list[Host]:
    """The hosts that `all`, names and `tag:NAME` stand for, each once, in the order asked for."""
    if not hosts:
        raise InputError("No host is registered. Add this machine with `farm hosts add local --local`.")
    groups = {host.name: [host] for host in hosts} | {"all": list(hosts)}
    for host in hosts:
        for tag in host.tags:
            groups.setdefault(f"tag:{tag}", []).append(host)
    chosen: dict[str, Host] = {}
    for selector in selectors:
        if selector not in groups:
            raise unknown_name("host", selector, groups)
        chosen |= {host.name: host for host in groups[selector]}
    return list(chosen.values())
