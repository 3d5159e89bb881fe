"""Entries of hosts.toml whose files and lock stay inside a test's folder."""

import tomlkit

from farm.hosts import Host

EMULATED = {"cc": "aarch64-linux-gnu-gcc -static", "emulator": "qemu-aarch64"}


def local_entry(folder, **overrides):
    return {"local": True, "workdir": str(folder / "work dir"), "lock": str(folder / "lock"), **overrides}


def local_host(folder, name="local", **overrides):
    return Host(name=name, **local_entry(folder, **overrides))


def write_hosts(path, entries):
    path.write_text(tomlkit.dumps({"hosts": entries}))
    return path
