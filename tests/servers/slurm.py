"""A real Slurm cluster of one node on loopback, with the partition `arm`."""

import getpass
import os
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from tests.servers.processes import free_port, marked, wait_until

CONFIGURATION = """
ClusterName=test
SlurmctldHost={node}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SchedulerParameters=sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
NodeName={node} NodeAddr=127.0.0.1 CPUs=1 State=UNKNOWN
PartitionName=arm Nodes={node} Default=YES State=UP
"""


class Slurm:
    def __enter__(self):
        # Not pytest's folder: the path of a Unix socket must be short.
        self._temporary = tempfile.TemporaryDirectory(prefix="slurm-", ignore_cleanup_errors=True)
        folder = Path(self._temporary.name)
        self.conf = folder / "slurm.conf"
        node, user = socket.gethostname().split(".")[0], getpass.getuser()
        ports = {"controller_port": free_port(), "node_port": free_port()}
        self.conf.write_text(CONFIGURATION.format(folder=folder, node=node, user=user, **ports))
        (folder / "spool").mkdir()
        (folder / "munge.key").write_bytes(os.urandom(64))
        (folder / "munge.key").chmod(0o600)
        self.environment = {**os.environ, "SLURM_CONF": str(self.conf)}
        self._daemons = []
        try:
            files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "log", "seed")]
            self._start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
            wait_until((folder / "munge.socket").exists)
            self._start("slurmctld", "-D")
            self._start("slurmd", "-D")
            wait_until(lambda: self.ask("sinfo", "--noheader", "--format=%t") == "idle")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for pid in marked(f"SLURM_CONF={self.conf}"):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        for daemon in self._daemons:
            daemon.wait()
        self._temporary.cleanup()

    def ask(self, *command):
        return subprocess.run(command, env=self.environment, capture_output=True, text=True).stdout.strip()

    def jobs(self):
        """The state of each job that is queued or running."""
        return self.ask("squeue", "--noheader", "--format=%T").split()

    def _start(self, program, *options):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._daemons.append(
            subprocess.Popen([f"/usr/sbin/{program}", *options], env=self.environment, **quiet)
        )
