"""`farm hosts add`, `list`, `check` and `remove`."""

import io
import stat
import subprocess
from dataclasses import replace

import pytest

from farm.hosts import load_hosts
from farm.transport import open_session
from farm.transport.noise import noise_advice, watch_cpus
from tests.hosts.test_registry import COMMITTED
from tests.servers.entries import EMULATED, local_entry, local_host, write_hosts
from tests.servers.processes import free_port
from tests.servers.sshd import make_key

OFFLINE = ("--local", "--no-probe")


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "hosts.toml"
    path.write_text(COMMITTED.read_text())
    return path


@pytest.fixture
def add(farm, sshd, file, warm_workdir):
    place = ("--ssh", sshd.alias, "--ssh-config", sshd.config, "--workdir", warm_workdir)
    return lambda *options: farm("hosts", "add", "far", *place, *options)


@pytest.fixture
def fingerprint(sshd):
    return subprocess.check_output(["ssh-keygen", "-lf", sshd.folder / "host_key"], text=True).split()[1]


def comments(text):
    return [line for line in text.splitlines() if line.startswith("#")]


def test_the_first_hosts_file_says_where_earlier_runs_are(farm):
    assert farm("run", "--dataset", "diabetes", "--trees", 1, "--rounds", 2).status == 0
    database = farm("hosts", "add", "second", *OFFLINE).stderr.partition("--db ")[2].strip()
    assert len(farm("runs", "--db", database, "--format", "csv").stdout.splitlines()) == 2
    assert "--db" not in farm("hosts", "add", "third", *OFFLINE).stderr


def test_adding_and_removing_keep_the_comments(farm, file):
    file.chmod(0o640)
    assert (
        farm("hosts", "add", "b.example", *OFFLINE, "--cflags", '-O3 -DX="y"', "--tags", "p, q").status == 0
    )
    added = load_hosts(file)[1]
    assert (added.name, added.cflags, added.tags) == ("b.example", '-O3 -DX="y"', ("p", "q"))
    assert farm("hosts", "remove", "b.example").status == 0
    assert file.read_text() == COMMITTED.read_text()
    assert farm("hosts", "remove", "local").status == 0
    assert (load_hosts(file), comments(file.read_text())) == ([], comments(COMMITTED.read_text()))
    assert stat.S_IMODE(file.stat().st_mode) == 0o640


def test_an_update_keeps_what_it_does_not_change(farm, file):
    file.write_text("[hosts.a]  # mine\nlocal = true  # here\ncpu = 0\n# next\n[hosts.b]\nlocal = true\n")
    assert farm("hosts", "add", "a", "--update", "--no-probe", "--cpu", 1, "--cc", "clang").status == 0
    assert [(host.cpu, host.cc) for host in load_hosts(file)] == [(1, "clang"), (None, "cc")]
    assert all(comment in file.read_text() for comment in ("# mine", "# here", "# next"))


@pytest.mark.parametrize(
    "layout", ["[hosts]\na = { local = true }\n", "hosts.a.local = true\n", "[hosts.a]\ntypo = 1"]
)
def test_other_layouts_and_broken_entries_can_be_edited(farm, file, layout):
    file.write_text(layout)
    assert farm("hosts", "add", "b", *OFFLINE).status == 0
    assert farm("hosts", "remove", "a").status == 0
    assert [host.name for host in load_hosts(file)] == ["b"]


def test_the_first_host_does_not_displace_local(farm):
    assert farm("hosts", "add", "other", *OFFLINE).status == 0
    assert [host["name"] for host in farm("hosts", "list", "--format", "json").json] == ["local", "other"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("add", "local", *OFFLINE), "--update"),
        (("add", "new"), "--ssh USER@HOST or --local"),
        (("add", "new", "--ssh", "a; b"), "should be HOST"),
        (("remove", "local", "locl"), "Unknown host 'locl'"),
        (("check", "locl"), "Did you mean 'local'?"),
        (("list", "--hosts-file", "missing.toml"), "Cannot read"),
    ],
)
def test_bad_input_changes_nothing(farm, file, arguments, message):
    outcome = farm("hosts", *arguments)
    assert outcome.status == 2
    assert message in outcome.stderr
    assert file.read_text() == COMMITTED.read_text()


def test_a_known_key_is_shown_and_pinned(add, sshd, file, fingerprint):
    outcome = add()
    assert outcome.status == 0
    assert fingerprint in outcome.stderr
    assert load_hosts(file)[1].host_key == sshd.host_key


def test_an_unknown_key_is_pinned_only_with_its_fingerprint(add, sshd, file, fingerprint):
    sshd.known_hosts.unlink()
    for refused in (add(), add("--fingerprint", "SHA256:another")):
        assert (refused.status, fingerprint in refused.stderr) == (2, True)
    assert "Accepted" not in sshd.log.read_text()
    assert file.read_text() == COMMITTED.read_text()
    assert add("--fingerprint", fingerprint).status == 0
    assert load_hosts(file)[1].host_key == sshd.host_key


@pytest.mark.parametrize(("answer", "status"), [("y", 0), ("", 2)])
def test_a_terminal_is_asked(add, sshd, monkeypatch, answer, status):
    sshd.known_hosts.unlink()
    terminal = io.StringIO(f"{answer}\n")
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", terminal)
    assert add().status == status


def test_yes_does_not_accept_a_changed_key(add, sshd, file, tmp_path, fingerprint):
    write_hosts(file, {"far": sshd.entry(host_key=make_key(tmp_path / "former"))})
    outcome = add("--update", "--yes")
    assert (outcome.status, "has changed" in outcome.stderr) == (3, True)
    assert add("--update", "--fingerprint", fingerprint).status == 0
    assert load_hosts(file)[0].host_key == sshd.host_key


def test_a_host_that_cannot_build_is_not_saved(add, file):
    outcome = add("--cc", "no-such-cc")
    assert (outcome.status, "install a compiler" in outcome.stderr) == (3, True)
    assert file.read_text() == COMMITTED.read_text()


def test_check_reports_every_host_though_one_fails(farm, sshd, file, tmp_path, warm_workdir):
    entries = {
        "down": sshd.entry(port=free_port()),
        "far": sshd.entry(workdir=warm_workdir),
        "arm": local_entry(tmp_path, workdir=warm_workdir, **EMULATED),
    }
    write_hosts(file, entries)
    outcome = farm("hosts", "check", "--format", "json")
    down, far, arm = outcome.json
    assert (outcome.status, down["stage"], far["ok"], arm["target"]) == (3, "connect", True, "aarch64-linux")
    assert far["noise_floor"] > 0
    assert arm["noise_floor"] is None
    table = farm("hosts", "check", "far,arm", "--no-noise")
    assert table.status == 0
    assert all(text in table.stdout for text in (far["cpu"], far["compiler"], "It is emulated"))


def test_a_busy_cpu_is_seen_and_each_cause_of_noise_has_its_advice(tmp_path, warm_workdir):
    with open_session(local_host(tmp_path, workdir=warm_workdir)) as session:
        machine, cpu = session.machine, session.machine.cpus[-1]
        with subprocess.Popen(["taskset", "-c", str(cpu), "yes"], stdout=subprocess.DEVNULL) as hog:
            busy = watch_cpus(session)
            hog.kill()
    assert any(f"CPU {cpu}, which is timed" in line for line in noise_advice(machine, busy))

    def advice(busy=(), **tuning):
        quiet = {"cpu": "3", "siblings": "2-3", "governor": "performance", "no_turbo": "1", "load": "0.10"}
        return " ".join(noise_advice(replace(machine, cores=4, tuning=quiet | tuning), dict(busy)))

    assert advice(busy={0: 1.0, 2: 0.01}) == ""
    assert "CPU 2, a sibling thread" in advice(busy={2: 0.8})
    assert "governor is powersave" in advice(governor="powersave")
    assert "efficiency core" in advice(efficiency_cores="2-3")
    assert "no_turbo" in advice(no_turbo="0")
    assert "cpufreq/boost" in advice(boost="1")
    assert "load average is 3.50" in advice(load="3.50")
