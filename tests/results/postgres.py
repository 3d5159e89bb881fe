"""A PostgreSQL server of the test's own, on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import psycopg

from tests.servers.processes import free_port, wait_until

PASSWORD = "s3cret p@ss/word"  # tests look for its first word in messages


class Postgres:
    def __init__(self, port):
        self.port = port

    def url(self, database, password=PASSWORD):
        return f"postgresql://farm:{quote(password, safe='')}@127.0.0.1:{self.port}/{database}"

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self):
        name = f"farm_{uuid.uuid4().hex}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def answers(self):
        with suppress(psycopg.OperationalError):
            self.execute("SELECT 1")
            return True
        return False


def _program(name):
    """Debian keeps the server's programs off the PATH."""
    return shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))


@contextmanager
def running_postgres():
    # It refuses to run as root, and another user cannot enter pytest's folders.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        for path in (folder, f"{folder}/password") if user else ():
            shutil.chown(path, user)
        how = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        options = ["--username=farm", "--pwfile=password", "--auth=scram-sha-256", "--no-sync", "--no-locale"]
        subprocess.run([_program("initdb"), *options, "--encoding=UTF8", "data"], check=True, **how)
        server = Postgres(free_port())
        options = ["-D", "data", "-h", "127.0.0.1", "-p", str(server.port), "-k", "", "-F"]
        with subprocess.Popen([_program("postgres"), *options], stderr=subprocess.DEVNULL, **how) as process:
            try:
                wait_until(server.answers)
                yield server
            finally:
                process.send_signal(signal.SIGQUIT)  # no checkpoint: its data is thrown away
