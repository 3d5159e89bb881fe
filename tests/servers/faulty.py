"""A real sshd behind a relay, whose compiler, kernels and disk can be made to fail."""

import shlex
import subprocess
from contextlib import ExitStack, contextmanager

from tests.servers.relay import Relay
from tests.servers.sshd import Sshd

COMPILER = """#!/bin/sh
faults=$(dirname "$0")
case "$*" in *supervisor.c*) [ -e "$faults/hung bootstrap" ] && exec sleep 600 ;; esac
case "$*" in *supervisor.c* | *--version*) exec cc "$@" ;; esac
[ -e "$faults/hung compiler" ] && exec sleep 600
[ -e "$faults/compiler error" ] && set -- "$@" -fno-such-option
case " $* " in *" -c "*) exec cc "$@" ;; esac
for fault in "crashed kernel" "endless kernel"; do
    [ -e "$faults/$fault" ] && set -- "$@" "$faults/$fault.o"
done
exec cc "$@"
"""
LINKED_IN = {"crashed kernel": "*(volatile int *)0 = 0;", "endless kernel": "for (;;) sleep(1);"}
LOGIN = """#!/bin/sh
[ -e "$(dirname "$0")/full host disk" ] && exec {on_small_disk} /bin/sh -c "$SSH_ORIGINAL_COMMAND"
exec /bin/sh -c "$SSH_ORIGINAL_COMMAND"
"""


def on_small_disk(folder, kilobytes):
    """A prefix for a command, which alone sees a tiny file system in place of `folder`."""
    return [
        "unshare",
        "-rm",
        "sh",
        "-c",
        f'mount -t tmpfs -o size={kilobytes}k none "$0" && exec "$@"',
        str(folder),
    ]


class FaultyHost:
    def __init__(self, folder):
        self._faults = folder / "faults"
        self._faults.mkdir()
        self.workdir = folder / "work dir"
        self.workdir.mkdir()
        login = LOGIN.format(on_small_disk=shlex.join(on_small_disk(self.workdir, 160)))
        for name, script in {"cc": COMPILER, "login": login}.items():
            (self._faults / name).write_text(script)
            (self._faults / name).chmod(0o700)
        for name, body in LINKED_IN.items():
            source = (
                f"unsigned sleep(unsigned); __attribute__((constructor)) static void fail(void) {{ {body} }}"
            )
            command = ["cc", "-c", "-x", "c", "-", "-o", self._faults / f"{name}.o"]
            subprocess.run(command, input=source, text=True, check=True)
        self.sshd = Sshd(folder, f"ForceCommand {self._faults}/login")

    def __enter__(self):
        self._servers = ExitStack()
        self._servers.enter_context(self.sshd)
        self.relay = self._servers.enter_context(Relay.before(self.sshd))
        return self

    def __exit__(self, *_):
        self._servers.close()

    def entry(self, **overrides):
        return self.sshd.entry(**{"cc": f"{self._faults}/cc", "workdir": str(self.workdir), **overrides})

    @contextmanager
    def suffering(self, fault):
        """A compiler's or kernel's fault shows at the next build or round, a full disk at the next login."""
        (self._faults / fault).touch()
        try:
            yield
        finally:
            (self._faults / fault).unlink()

    def reboot(self):
        self.sshd.stop()
        self.sshd.start()

    def is_running(self, program):
        return any(command.startswith(program) for command in self.sshd.processes().values())
