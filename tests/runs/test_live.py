"""The live display: its layout, and the real thing in a real terminal."""

import shlex
import subprocess
import sys
from dataclasses import replace

import pytest

from farm import events
from farm.views.live_layout import lines
from farm.views.live_state import HostState
from farm_db import Interval, KernelRecord, MachineRecord, Round, Summary, WorkloadRecord
from tests.runs.conftest import SMALL
from tests.servers.processes import wait_until

MACHINE = MachineRecord("", "", "x86_64", "Linux", "AMD EPYC 7742 64-Core", False, "cc", "gcc 12", "-O2")
WORKLOAD = WorkloadRecord("", "magic", 10, 25, 5, 1400, 8000)


def summary(ns):
    speedups = {"native": 700 / ns, "if-else": 450 / ns}
    intervals = {name: Interval(ratio, ratio / 1.012, ratio * 1.012) for name, ratio in speedups.items()}
    return Summary(12, Interval(ns, ns, ns), intervals)


def timing(name, contenders=1, workload=WORKLOAD, then=()):
    kernels = [KernelRecord(method, None, None, None, None, "") for method in ("native", "if-else")]
    kernels += [KernelRecord("hybrid-node", count, "split", None, count, "") for count in range(contenders)]
    summaries = dict(enumerate(map(summary, (700, 450, *range(500, 500 - contenders, -1)))))
    host = HostState(name)
    for event in (
        events.Probed(name, MACHINE),
        events.Started(name, 7, 99, workload, None),
        events.Opened(name, "", MACHINE, workload, None, kernels, [], False),
        events.Timed(name, Round(11, {}), summaries, 0.5),
        *then,
    ):
        host.update(event)
    return host


def screen(hosts, width=80, height=24):
    return [line.plain for line in lines("farm run 1", hosts, 61, width, height)]


@pytest.mark.parametrize("count", [1, 3, 30])
def test_every_host_shows_its_cpu_stage_time_and_both_intervals_at_80_columns(count):
    text = "\n".join(screen([timing(f"host-{number}") for number in range(count)], height=33))
    for part in ("AMD EPYC 77", "time  ━", "500.0", "1.40x ±1.2%", "0.90x ±1.2%"):
        assert text.count(part) == count, text


@pytest.mark.parametrize(("width", "height"), [(80, 24), (80, 10), (100, 50), (200, 70)])
@pytest.mark.parametrize("count", [1, 2, 4, 21, 22, 30, 64])
def test_it_never_outgrows_the_terminal(width, height, count):
    troubles = ([], [events.Failed("", "build", "long " * 60)], [events.Working("", "wait", None, "a\nb")])
    hosts = [timing("名前-" * (1 + n % 9), 30, then=troubles[n % 3]) for n in range(count)]
    drawn = lines("farm run 1", hosts, 0, width, height)
    assert len(drawn) < height
    assert all(line.cell_len <= width and "\n" not in line.plain for line in drawn)


def test_a_crowd_hides_finished_hosts_before_failed_ones():
    hosts = [timing(f"host-{number}", then=[events.Ended("")]) for number in range(29)]
    hosts.append(timing("broken", then=[events.Failed("", "connect", "refused"), events.Ended("")]))
    heading, *_, broken, rest = screen(hosts)
    assert "29 of 30 hosts done · 1 failed · 1:01" in heading
    assert "✗ broken" in broken and "connect: refused" in broken
    assert rest.strip() == "and 10 more hosts: 10 done"


def test_a_sweep_shows_the_baselines_and_its_fastest_kernels():
    text = "\n".join(screen([timing("epyc", contenders=30)], height=12))
    assert text.index("native") < text.index("r=29") < text.index("r=28")
    assert "and 26 more kernels" in text


def test_names_stay_text():
    text = "\n".join(screen([timing("a", workload=replace(WORKLOAD, dataset="[red]\x1b[2J"))]))
    assert "[red]\\x1b[2J" in text


def test_in_a_terminal_it_updates_in_place_and_ctrl_c_keeps_the_rounds(local, tmp_path):
    tmux = ["tmux", "-u", "-f", "/dev/null", "-S", "tmux"]
    farm = shlex.join(
        [sys.executable, "-c", "from farm.cli import main; main()", "run", *SMALL, "--rounds", "1000"]
    )
    script = f"trap : INT; COLUMNS=80 {farm}; echo status $?; sleep 100"
    subprocess.run([*tmux, "new", "-d", "-x", "80", "-y", "24", "/bin/sh", "-c", script], check=True)

    def showing(part):
        text = subprocess.run([*tmux, "capture-pane", "-p"], capture_output=True, text=True).stdout
        return part in text and text

    try:
        live = wait_until(lambda: showing("±"), seconds=90)
        assert live.count("vs if-else") == 1 and "hybrid-node" in live and "round" in live
        subprocess.run([*tmux, "send-keys", "C-c"], check=True)
        final = wait_until(lambda: showing("status 130"))
    finally:
        subprocess.run([*tmux, "kill-server"], check=True)
    assert "Run 1: interrupted" in final and "farm resume 1" in final and "farm run 1" not in final
