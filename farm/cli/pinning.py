"""Deciding, with the user, whether to pin a host's key."""

import sys

import typer

from farm.errors import InputError
from farm.hosts import Host
from farm.transport.ssh.pipe import fetch_host_key


def reviewed_key(host: Host, fingerprint: str | None, yes: bool) -> str | None:
    """The host's key, once the user has seen its fingerprint and has reason to trust it."""
    typer.echo(f"Connecting to {host.ssh}...", err=True)
    if (key := fetch_host_key(host)) is None:
        return None
    typer.echo(f"Its {key.text.split()[0]} key has the fingerprint {key.fingerprint}", err=True)
    if fingerprint and fingerprint.strip() != key.fingerprint:
        raise InputError(f"That is not the fingerprint that you gave, {fingerprint!r}. Nothing was saved.")
    if not (key.known or fingerprint or yes):
        typer.echo("To compare, run on the host: cat /etc/ssh/ssh_host_*.pub | ssh-keygen -lf -", err=True)
        if not (sys.stdin.isatty() and typer.confirm("Pin this key?", err=True)):
            raise InputError(f"The key was not pinned. If it is right, add --fingerprint {key.fingerprint}")
    return key.text
