"""Scripts, files and the cache, through both transports."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from farm.transport import HostFailure, open_session
from farm.transport.boot import REMOTE
from farm.transport.machine import describe
from tests.servers.entries import EMULATED, local_host
from tests.servers.processes import wait_until
from tests.servers.sshd import Sshd


@pytest.fixture(scope="module", params=["local", "ssh"])
def session(request, tmp_path_factory, warm_workdir):
    folder = tmp_path_factory.mktemp("session")
    with Sshd(folder) as sshd:
        host = sshd.host() if request.param == "ssh" else local_host(folder)
        with open_session(host.model_copy(update={"workdir": warm_workdir})) as opened:
            yield opened


def run(session, script, timeout=30, **options):
    return session.run(script, stage="time", timeout=timeout, **options)


def is_alive(pid):
    try:
        return bool(Path(f"/proc/{int(pid)}/cmdline").read_bytes())
    except OSError:
        return False


def test_the_probe_describes_this_machine(session):
    machine = session.machine
    assert str(machine.target) == f"{os.uname().machine}-linux"
    assert machine.cpus == tuple(sorted(os.sched_getaffinity(0)))
    assert ("avx2" in machine.isas) == (" avx2" in Path("/proc/cpuinfo").read_text())
    assert machine.compiler == subprocess.getoutput("cc --version").splitlines()[0]
    assert machine.is_controller
    assert not machine.emulated


def test_output_and_status_come_back_apart(session):
    done = run(session, r"printf 'a\0\377\n@farm exit 30\n'; printf '\033]0;title\007 bad' >&2; exit 3")
    assert (done.status, done.stdout) == (3, b"a\0\xff\n@farm exit 30\n")
    assert done.problem == "exit status 3: ]0;title bad"


def test_lines_are_reported_while_the_script_runs(session, tmp_path):
    script = f"printf on; sleep 0.05; echo e; until [ -e {tmp_path}/one ]; do sleep 0.01; done; echo two"
    run(session, script, on_line=lambda line: (tmp_path / line).touch()).check()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["one", "two"]


def test_a_crash_names_its_signal(session):
    with pytest.raises(HostFailure, match="time: killed by SIGSEGV"):
        run(session, "kill -SEGV $$").check()


@pytest.mark.parametrize("victim", ["$$", "0"])
def test_a_script_that_a_shutdown_terminates_is_a_passing_failure(session, victim):
    with pytest.raises(HostFailure, match="terminated from outside") as failure:
        run(session, f"kill -TERM {victim}")
    assert failure.value.passing


def test_an_endless_script_is_ended_with_its_children(session):
    done = run(session, "trap '' TERM; sleep 60 & echo $!; wait", timeout=0.5)
    assert done.problem == "did not end within 0.5 s"
    wait_until(lambda: not is_alive(done.stdout), seconds=5)


def test_what_a_script_leaves_running_is_ended(session):
    pid = run(session, "sleep 60 & echo $!").check()
    wait_until(lambda: not is_alive(pid), seconds=5)


def test_output_is_bounded(session):
    flood = run(session, "yes", limit=10_000)
    assert (len(flood.stdout), flood.problem) == (10_000, "printed over 10,000 bytes")
    assert len(run(session, "yes | head -c 5000000 >&2").stderr) == 1 << 16
    assert run(session, "head -c 300000 /dev/zero").check() == bytes(300_000)


def test_a_script_may_be_longer_than_a_command_line(session):
    assert run(session, ": padding\n" * 100_000 + "cat; echo end").check() == b"end\n"


def test_files_are_sent_once_and_mended_when_cut_short(session, tmp_path):
    name, content = f"file-{session.host.name}", os.urandom(200_000)
    (tmp_path / "source").write_bytes(content)
    stored = Path(run(session, f'echo "$CACHE/{name}"').check().decode().strip())
    session.put({name: tmp_path / "source", "empty": b""})
    inode = stored.stat().st_ino
    session.put({name: content})
    assert (stored.stat().st_ino, stored.read_bytes()) == (inode, content)
    os.truncate(stored, 10)
    session.put({name: content})
    assert stored.read_bytes() == content


def test_the_cache_keeps_the_newest_within_its_bound_and_nothing_else_is_touched(tmp_path):
    host = local_host(tmp_path, workdir=str(tmp_path), cache_mb=1)
    (tmp_path / "thesis").write_bytes(bytes(2 << 20))
    cache, content = tmp_path / "farm-files/cache", os.urandom(400_000)
    with open_session(host) as session:
        session.lock("a test")
        session.put(dict.fromkeys("abcd", content))
        for age, name in enumerate("abcd", 1):
            os.utime(cache / name, (time.time() - 100 * age,) * 2)
        session.put({"d": content})
    assert sorted(path.name for path in cache.glob("?")) == ["a", "d"]
    assert (tmp_path / "thesis").exists()
    assert not list((tmp_path / "farm-files/scratch").iterdir())


def test_files_in_use_by_another_machine_are_not_evicted(tmp_path):
    with open_session(local_host(tmp_path, cache_mb=0)) as user:
        user.lock("a test")
        user.put({"rows": b"needed"})
        with open_session(local_host(tmp_path, cache_mb=0, lock=str(tmp_path / "other"))) as other:
            other.lock("a test")
        assert run(user, 'cat "$CACHE/rows"').check() == b"needed"


def test_a_killed_supervisor_leaves_no_process_and_its_folder_is_swept(tmp_path):
    host = local_host(tmp_path)
    with pytest.raises(HostFailure, match="connection was lost"), open_session(host) as session:
        supervisor = int(run(session, "cut -d ' ' -f 4 /proc/$PPID/stat").check())
        run(session, f"echo $$ >{tmp_path}/pid; kill -{signal.SIGKILL} {supervisor}; exec sleep 60")
    wait_until(lambda: not is_alive((tmp_path / "pid").read_text()), seconds=5)
    with open_session(host) as session:
        session.lock("a test")
        assert len(list((tmp_path / "work dir/farm-files/scratch").iterdir())) == 1


def test_settings_never_become_commands(tmp_path, home):
    hostile = "a b'\"; touch pwned; $(touch pwned) `touch pwned`"
    host = local_host(
        tmp_path, workdir=f"~/{hostile}", lock=f"~/{hostile}.lock", cc="cc '-DX=$(touch pwned);'"
    )
    with open_session(host) as session:
        session.lock(hostile)
    assert sorted(path.name for path in home.iterdir()) == [hostile, f"{hostile}.lock"]
    assert not [*home.rglob("pwned"), *tmp_path.rglob("pwned")]


@pytest.mark.parametrize(
    ("settings", "target", "isas"),
    [
        (EMULATED, "aarch64-linux", ("scalar", "neon")),
        ({"emulator": "qemu-x86_64 -cpu Nehalem"}, "x86_64-linux", ("scalar",)),
        ({"emulator": "qemu-x86_64 -cpu Haswell"}, "x86_64-linux", ("scalar", "avx2")),
    ],
)
def test_an_emulated_cpu_is_probed_not_the_real_one(tmp_path, warm_workdir, settings, target, isas):
    with open_session(local_host(tmp_path, workdir=warm_workdir, **settings)) as session:
        machine = session.machine
    assert (str(machine.target), machine.isas, machine.emulated) == (target, isas, True)


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"cc": "no-such-cc"}, "install a compiler"),
        ({"cc": EMULATED["cc"]}, "needs `emulator`"),
        ({"emulator": "no-such-qemu"}, "`no-such-qemu` cannot run"),
        ({"workdir": "/dev/null/work"}, "cannot write in the workdir"),
        ({"cpu": 1000}, "not among the CPUs allowed"),
    ],
)
def test_a_misconfigured_host_says_what_to_mend(tmp_path, warm_workdir, settings, advice):
    host = local_host(tmp_path, **{"workdir": warm_workdir, **settings})
    with pytest.raises(HostFailure, match=advice) as failure, open_session(host):
        pass
    assert (failure.value.stage, failure.value.passing) == ("probe", False)


def test_graviton_is_named_by_its_part_and_only_hardware_changes_the_digest(tmp_path):
    def graviton(part, system):
        probed = f"CPU implementer\t: 0x41\nCPU part\t: {part}\nsystem: {system}\ncompiler: gcc for {system}"
        return describe(local_host(tmp_path), {"target": "aarch64-linux", "neon": "", "cpus": "0f"}, probed)

    machine = graviton("0xd0c", "Linux 6.1")
    assert (machine.cpu, machine.cpus) == ("Arm Neoverse N1", (0, 1, 2, 3))
    assert (
        machine.hardware == graviton("0xd0c", "Linux 6.8").hardware != graviton("0xd40", "Linux 6.1").hardware
    )


@pytest.mark.parametrize("target", ["aarch64-macos", "x86_64-macos"])
def test_the_supervisor_links_for_macos(tmp_path, target):
    flags = ["-target", target, "-Wall", "-Wextra", "-Werror", "-o", tmp_path / "supervisor"]
    flags += ["-fno-sanitize=undefined", "-rtlib=none"]  # zig takes a minute to build its own libraries
    subprocess.run([sys.executable, "-m", "ziglang", "cc", *flags, REMOTE / "supervisor.c"], check=True)
    assert (tmp_path / "supervisor").read_bytes()[:4] == bytes.fromhex("cffaedfe")
