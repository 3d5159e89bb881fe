"""A real OpenSSH server on loopback, with keys, a home and a client configuration of its own."""

import getpass
import os
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from farm.hosts import Host
from tests.servers.processes import descendants, free_port, marked, wait_until


def make_key(path, kind="ed25519", passphrase=""):
    """Writes a key pair, and returns the public half."""
    size = ["-b", "1024"] if kind == "rsa" else []  # quick to make
    subprocess.run(
        ["ssh-keygen", "-q", "-t", kind, *size, "-a", "1", "-N", passphrase, "-C", "", "-f", path], check=True
    )
    return Path(f"{path}.pub").read_text().strip()


class Sshd:
    """`settings` are lines of sshd_config. `ssh -F sshd.config sshd.alias` logs in."""

    def __init__(self, parent, *settings, alias="bench", environment=()):
        self.folder = Path(tempfile.mkdtemp(prefix="sshd-", dir=parent))
        self.alias = alias
        self.port = free_port()
        self.home = self.folder / "home"
        self.home.mkdir()
        self.host_key = make_key(self.folder / "host_key")
        self.identity = self.folder / "identity"
        self.authorized_keys = self.folder / "authorized_keys"
        self.authorized_keys.write_text(make_key(self.identity) + "\n")
        self.known_hosts = self.folder / "known hosts"
        self.known_hosts.write_text(f"[127.0.0.1]:{self.port} {self.host_key}\n")
        self.config = self.folder / "ssh_config"
        self.config.write_text(self.client_config())
        self.log = self.folder / "log"
        self.settings = list(settings)
        self._mark = f"TEST_SERVER={self.folder}"
        self._environment = [f"HOME={self.home}", self._mark, *environment]

    def client_config(self, *settings):
        """A Host block, in which `settings` replace the usual ones of the same name."""
        usual = [
            "HostName 127.0.0.1",
            f"Port {self.port}",
            f"User {getpass.getuser()}",
            f'IdentityFile "{self.identity}"',
            "IdentityAgent none",
            f'UserKnownHostsFile "{self.known_hosts}"',
            "GlobalKnownHostsFile none",
        ]
        replaced = {line.split()[0] for line in settings}
        lines = [*settings, *(line for line in usual if line.split()[0] not in replaced)]
        return f"Host {self.alias}\n" + "".join(f"  {line}\n" for line in lines)

    def entry(self, **overrides):
        usual = {"ssh": self.alias, "ssh_config": str(self.config), "workdir": "~/work dir"}
        return {**usual, "lock": str(self.folder / "lock"), **overrides}

    def host(self, name="bench", **overrides):
        return Host(name=name, **self.entry(**overrides))

    def start(self):
        settings = [
            *self.settings,  # the first of a name counts
            f"ListenAddress 127.0.0.1:{self.port}",
            f'HostKey "{self.folder}/host_key"',
            f'AuthorizedKeysFile "{self.authorized_keys}"',
            "SetEnv " + " ".join(f'"{variable}"' for variable in self._environment),
            "PidFile none",
            "StrictModes no",
            "PermitUserRC no",
            "PasswordAuthentication no",
            "KbdInteractiveAuthentication no",
        ]
        (self.folder / "sshd_config").write_text("\n".join(settings) + "\n")
        if os.getuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        self.log.write_text("")
        command = ["/usr/sbin/sshd", "-D", "-f", self.folder / "sshd_config", "-E", self.log]
        self._server = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
        wait_until(lambda: "Server listening" in self.log.read_text() or self._server.poll() is not None)
        assert self._server.poll() is None, self.log.read_text()

    def processes(self):
        """What logins have started and not ended."""
        return marked(self._mark)

    def stop(self):
        """As a power cut would: nothing gets to clean up."""
        for pid in (self._server.pid, *descendants(self._server.pid), *self.processes()):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self._server.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
