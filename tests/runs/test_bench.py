"""The harness, duels, and keeping the controller quiet."""

import subprocess
import sys
import threading
import time
from dataclasses import replace
from random import Random

import pytest

from farm.bench import quiet
from farm.bench.duel import BuildGone, Contender, Toolchain, duel, noise_floor, ready_bench
from farm.bench.sources import Sources
from farm.bench.trial import prepare_trial
from farm.harness import harness, paddings
from farm.hosts import Host
from farm.local_build import write_sources
from farm.plan import Effort
from farm.transport import HostFailure, open_session
from farm.workloads import WorkloadSpec, prepare
from farm_generator import Options, generate
from tests.runs import kernels

SPEC = WorkloadSpec("diabetes", trees=12, depth=3)
TWO_ROUNDS = Effort(least=2, budget=0)


@pytest.fixture
def session(local):
    with open_session(Host(name="local", **local)) as opened:
        opened.lock("test")
        yield opened


def make(session, maker=generate):
    return maker(prepare(SPEC).forest, session.machine.target, Options("native"))


@pytest.mark.parametrize("target", ["aarch64-macos", "x86_64-macos"])
def test_the_harness_compiles_and_links_for_macos(tmp_path, target):
    parts = (harness(), paddings(), kernels.written_as("return rows || n || scores || labels;")())
    for part in parts:
        write_sources(part, tmp_path)
    units = [unit for part in parts for unit in part.units]
    flags = ["-target", target, "-O2", "-Wall", "-Wextra", "-Werror"]
    flags += ["-fno-sanitize=undefined", "-rtlib=none"]  # else zig first builds runtimes of its own
    subprocess.run([sys.executable, "-m", "ziglang", "cc", *flags, *units, "-lm", "-o", "linked"], check=True)
    assert (tmp_path / "linked").read_bytes()[:4] == b"\xcf\xfa\xed\xfe"


def test_each_round_moves_the_code_and_pins_the_process(session):
    kernel = (Toolchain.of(session), Sources.keep(make(session)))
    bench, random, offsets = ready_bench(session, prepare_trial(SPEC), None, [kernel]), Random(0), set()
    for number in range(5):
        assert bench.time_round(number, [0], random).conditions["cpu"] == session.machine.cpus[-1]
        symbol = session.run("nm kernel.0 | grep ' forest_predict$'", stage="test", timeout=30).check()
        offsets.add(int(symbol.split()[0], 16) % 4096)
    assert len(offsets) >= 4


def test_a_duel_refuses_a_wrong_kernel(session):
    contenders = [
        Contender(make(session, m), Toolchain.of(session)) for m in (generate, kernels.one_wrong_threshold)
    ]
    with pytest.raises(HostFailure, match="predictions are wrong"):
        duel(session, SPEC, None, contenders, TWO_ROUNDS)


def test_fast_math_does_not_blind_the_check(local):
    with open_session(Host(name="local", **local, cflags="-Ofast")) as session:
        session.lock("test")
        silent = Contender(make(session, kernels.written_as("return 0;")), Toolchain.of(session))
        with pytest.raises(HostFailure, match="predictions are wrong"):
            duel(session, SPEC, None, [silent], TWO_ROUNDS)


def test_a_former_compilers_build_is_reused_but_never_imitated(session):
    old = Contender(make(session), Toolchain.of(session))
    duel(session, SPEC, None, [old], TWO_ROUNDS)
    session.machine = replace(session.machine, compiler="the next version")
    new = replace(old, toolchain=Toolchain.of(session))

    assert [list(times) for times in duel(session, SPEC, 16, [old, new], TWO_ROUNDS)] == [[0, 1], [0, 1]]
    with pytest.raises(BuildGone):
        duel(
            session,
            SPEC,
            None,
            [replace(old, toolchain=replace(old.toolchain, cflags="-O1")), new],
            TWO_ROUNDS,
        )


def test_noise_floor(session):
    floor = noise_floor(session, Effort(least=3, budget=0))
    assert floor.count == 3 and floor.low < floor.value < floor.high


def test_preparing_and_timing_never_overlap_but_each_side_shares(monkeypatch, tmp_path):
    monkeypatch.setenv("FARM_CACHE", str(tmp_path))
    inside, seen = [], set()

    def work(side):
        for _ in range(20):
            with side(lambda: time.sleep(0.001)):
                inside.append(side)
                time.sleep(0.001)
                seen.add(frozenset(inside))
                inside.remove(side)

    threads = [threading.Thread(target=work, args=(side,)) for side in (quiet.preparing, quiet.timing) * 3]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert seen == {frozenset([quiet.preparing]), frozenset([quiet.timing])}
    with quiet.timing(pytest.fail), quiet.timing(pytest.fail):
        pass


def test_a_round_on_the_controller_waits_while_it_prepares(session):
    kernel = (Toolchain.of(session), Sources.keep(make(session)))
    bench = ready_bench(session, prepare_trial(SPEC), None, [kernel])
    timer = threading.Thread(target=bench.time_round, args=(0, [0], Random(0)))
    with quiet.preparing(lambda: time.sleep(0.01)):
        timer.start()
        timer.join(0.5)
        assert timer.is_alive()
    timer.join()
