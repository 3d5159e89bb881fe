"""The main job, from the command line to stored rounds."""

import csv
import gzip
import io
import math
from statistics import fmean, median

import numpy as np
import pytest

from farm.bench import bench, trial
from farm_generator import generate
from tests.runs import kernels
from tests.runs.conftest import SMALL
from tests.servers.entries import EMULATED, local_entry, write_hosts
from tests.servers.processes import free_port, wait_until

JSON = ("--format", "json")


def by_method(outcome):
    return {result["method"]: result for result in outcome.json["results"]}


def write_table(path, missing=0.0):
    random = np.random.default_rng(0)
    rows = random.normal(size=(600, 10))
    labels = np.where(rows[:, 0] * rows[:, 1] + rows[:, 2] > 0, "g", "h")
    rows[random.random(rows.shape) < missing] = np.nan
    lines = [",".join([*(f"f{at}" for at in range(10)), "class"])]
    lines += [",".join([*map(str, row), label]) for row, label in zip(rows, labels, strict=True)]
    path.write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))


def test_two_ssh_hosts_of_two_architectures(farm, sshd, tmp_path, workdir, store):
    write_table(tmp_path / "magic.csv.gz")
    hosts = {"x86": sshd.entry(workdir=workdir), "arm": sshd.entry(lock=str(tmp_path / "arm"), **EMULATED)}
    write_hosts(tmp_path / "hosts.toml", hosts)

    magic = ("--data", tmp_path, "--dataset", "magic", "--trees", 10, "--depth", 4)
    outcome = farm("run", "--hosts", "all", "--method", "hybrid-node", *magic, "--rounds", 2, *JSON)

    assert (outcome.status, outcome.json["status"], outcome.json["failures"]) == (0, "complete", [])
    results = outcome.json["results"]
    assert {(r["host"], r["arch"], r["emulated"], r["method"]) for r in results} == {
        (*host, method)
        for host in (("x86", "x86_64", False), ("arm", "aarch64", True))
        for method in ("native", "if-else", "hybrid-node")
    }
    for result in results:
        assert (result["dataset"], result["verified"], result["rounds"]) == ("magic", True, 2)
        assert set(result["speedups"]) == {"native", "if-else"}
    for host in hosts:
        assert f"{host}: verify" in outcome.stderr
        assert f"{host}: hybrid-node" in outcome.stderr
    assert farm("show", *JSON).json == outcome.json
    wait_until(lambda: not sshd.processes())


def test_figures_follow_from_the_stored_samples(farm, local, store):
    outcome = farm("run", *SMALL, "--budget", 0, *JSON)

    rounds = store.rounds(store.results(1)[0].comparison)
    assert [each.number for each in rounds] == list(range(10))
    assert len({tuple(each.conditions["order"]) for each in rounds}) > 1
    logs = [math.log(median(each.samples[0]) / median(each.samples[2])) for each in rounds]
    speedup = by_method(outcome)["hybrid-node"]["speedups"]["native"]
    assert speedup["ratio"] == pytest.approx(math.exp(fmean(logs)))
    half_width = 2.262157 * np.std(logs, ddof=1) / math.sqrt(10)
    assert (speedup["low"], speedup["high"]) == pytest.approx(
        np.exp(fmean(logs) + half_width * np.array([-1, 1]))
    )


def test_one_wrong_threshold_is_caught_and_gets_no_time(farm, local, sabotage):
    cure = sabotage("hybrid-node", kernels.one_wrong_threshold)
    outcome = farm("run", *SMALL, "--rounds", 2, *JSON)

    assert (outcome.status, outcome.json["status"]) == (4, "wrong")
    wrong, native = by_method(outcome)["hybrid-node"], by_method(outcome)["native"]
    assert (wrong["verified"], wrong["rounds"], wrong["ns_per_row"], wrong["speedups"]) == (
        False,
        0,
        None,
        {},
    )
    assert (native["verified"], native["rounds"]) == (True, 2)
    (failure,) = outcome.json["failures"]
    assert (failure["host"], failure["stage"]) == ("local", "verify")
    assert "hybrid-node" in failure["message"] and "where the trainer has" in failure["message"]

    assert farm("resume").status == 4
    cure()
    assert farm("resume").status == 0


@pytest.mark.parametrize(
    ("body", "status", "stage", "cause"),
    [
        ("return 0;", 4, "verify", "predictions are wrong"),
        ("return 7;", 3, "verify", "forest_predict returned 7"),
        ("return *(volatile int *)8;", 3, "verify", "killed by SIGSEGV"),
        ("for (;;);", 3, "verify", "did not end within 2 s"),
        ("return undeclared;", 3, "build", "undeclared"),
        ("int absent(void); return absent();", 3, "build", "ld returned 1"),
    ],
)
def test_a_bad_kernel_stops_no_other(farm, local, sabotage, monkeypatch, body, status, stage, cause):
    if "for" in body:
        monkeypatch.setattr(bench, "PATIENCE_SECONDS", 2)
        monkeypatch.setattr(bench, "SECONDS_PER_MILLION", 0)
    sabotage("hybrid-node", kernels.written_as(body))
    outcome = farm("run", *SMALL, "--rounds", 2, *JSON)

    (failure,) = outcome.json["failures"]
    assert (outcome.status, failure["stage"]) == (status, stage)
    assert cause in failure["message"]
    assert [result["rounds"] for result in outcome.json["results"]] == [2, 2, 0]


def test_kernels_are_verified_at_the_batch_that_is_timed(farm, local, sabotage):
    def fails_on_one_row(forest, target, options):
        kernel = generate(forest, target, options)
        shim = kernels.written_as(
            "int forest_all(const float *, size_t, float *, int32_t *);"
            "return n == 1 ? 0 : forest_all(rows, n, scores, labels);"
        )()
        header = b"#define forest_predict forest_all\n" + kernel.files["forest.h"]
        return type(kernel)(
            {**kernel.files, **shim.files, "forest.h": header}, {**kernel.units, **shim.units}
        )

    sabotage("hybrid-node", fails_on_one_row)
    outcome = farm("run", *SMALL, "--batch", "1,all", "--rounds", 2, *JSON)

    verdicts = {r["batch"]: r["verified"] for r in outcome.json["results"] if r["method"] == "hybrid-node"}
    assert (outcome.status, verdicts) == (4, {1: False, None: True})


def test_an_unreachable_host_stops_no_other(farm, local, tmp_path):
    (tmp_path / "ssh_config").touch()
    gone = {"ssh": "127.0.0.1", "port": free_port(), "ssh_config": "ssh_config"}
    write_hosts(tmp_path / "hosts.toml", {"gone": gone, "local": local})
    outcome = farm("run", *SMALL, "--rounds", 2, *JSON)

    assert (outcome.status, outcome.json["status"]) == (3, "incomplete")
    assert [(each["host"], each["stage"]) for each in outcome.json["failures"]] == [("gone", "connect")]
    assert [result["rounds"] for result in outcome.json["results"]] == [2, 2, 2]


def test_the_winner_of_a_sweep_is_timed_again(farm, local):
    outcome = farm("run", *SMALL, "--registers", "0,4", "--pack", "split,full", "--rounds", 2, *JSON)

    sweep = outcome.json["results"][2:]
    assert [(r["registers"], r["pack"]) for r in sweep] == [(0, None), (4, "split"), (4, "full")]
    winner = min(sweep, key=lambda result: result["ns_per_row"])
    *baselines, again = outcome.json["rematches"]
    assert [result["method"] for result in baselines] == ["native", "if-else"]
    assert (again["source"], again["rounds"]) == (winner["source"], 2)
    assert again["ns_per_row"] != winner["ns_per_row"]


def test_hosts_of_one_target_share_generation_and_a_second_run_compiles_nothing(
    farm, tmp_path, workdir, sabotage, monkeypatch
):
    compiler = tmp_path / "logging-cc"
    compiler.write_text(f'#!/bin/sh\necho "$*" >>"{tmp_path}/calls"\nexec cc "$@"\n')
    compiler.chmod(0o755)
    entry = local_entry(tmp_path, workdir=workdir, cc=str(compiler), cflags="-O0")
    write_hosts(tmp_path / "hosts.toml", dict.fromkeys("abc", entry))
    generated = []
    sabotage("hybrid-node", lambda *arguments: generated.append(1) or generate(*arguments))

    assert farm("run", *SMALL, "--rounds", 2).status == 0
    compiles = [call for call in (tmp_path / "calls").read_text().splitlines() if " -c " in call]
    assert len(compiles) == len(set(compiles)) > 0

    (tmp_path / "calls").unlink()
    monkeypatch.setattr(trial, "generate", None)
    assert farm("run", *SMALL, "--rounds", 2, "--hosts", "a").status == 0
    links = [call for call in (tmp_path / "calls").read_text().splitlines() if call != "--version"]
    assert len(generated) == 1
    assert len(links) == 3 * (1 + 2) and all("-o kernel." in link for link in links)
    assert len(set(links)) == len(links), "every process gets its own placement"


def test_results_say_when_assembly_hands_rows_to_c(farm, local, tmp_path):
    write_table(tmp_path / "holes.csv.gz", missing=0.05)
    outcome = farm(
        "run", "--dataset", "holes.csv.gz", "--trees", 10, "--depth", 3, "--rounds", 2, "--format", "csv"
    )

    assert outcome.status == 0
    assert all("hold NaN" in row["notes"] for row in csv.DictReader(io.StringIO(outcome.stdout)))


def test_a_batch_larger_than_the_rows_gets_more_rows(farm, local):
    outcome = farm("run", *SMALL, "--method", "native", "--batch", 70_000, "--rounds", 2, *JSON)
    assert [result["rows"] >= 70_000 for result in outcome.json["results"]] == [True, True]
