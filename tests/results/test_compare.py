import csv
import io
import sys

import pytest
from markdown_it import MarkdownIt

from tests.results.conftest import on_both
from tests.results.made_up import HOSTILE, add_run, machine, workload

NODE, FEATURE = "hybrid-node 20 split", "dynamic-feature 10 split"
QEMU = machine("qemu", emulated=True)


def compared(farm, *arguments):
    return farm("compare", *arguments, "--format", "json").json


@on_both
def test_means_use_only_the_workloads_that_all_hosts_finished(store, farm):
    add_run(
        store,
        *({"times": {NODE: ns}, "of": workload(name)} for name, ns in (("a", 50), ("b", 12.5), ("c", 1))),
        *({"times": {NODE: 40}, "of": workload(name), "on": machine("m1")} for name in "ab"),
        {"times": {NODE: 1}, "of": workload("a"), "on": QEMU},
    )
    document = compared(farm)
    means = {each["host"]: each["speedups"]["native"] for each in document["means"] if each["registers"]}
    assert {host: each["ratio"] for host, each in means.items()} == pytest.approx({"epyc": 4, "m1": 2.5})
    assert means["epyc"]["high"] == pytest.approx(4 * 1.02 ** (1 / 2**0.5))
    assert "all finished: 2 of 3" in farm("compare").stdout


def test_an_emulated_host_is_never_ranked(store, farm):
    add_run(
        store,
        {"times": {NODE: 50}},
        {"times": {NODE: 1}, "on": QEMU},
        {"times": {NODE: 40}, "on": machine("m1")},
    )
    assert {each["host"]: each["rank"] for each in compared(farm)["best"]} == {
        "m1": 1,
        "epyc": 2,
        "qemu": None,
    }
    table = farm("compare").stdout
    assert "not ranked" in table and "m1: m1 CPU, gcc 12, -O2" in table


def test_the_winner_is_reported_from_its_fresh_rounds(store, farm):
    add_run(
        store,
        {"times": {NODE: 50, "hybrid-node 5 split": 40}},
        {"times": {"hybrid-node 5 split": 44}, "rematch": True},
    )
    (best,) = compared(farm)["best"]
    assert (best["method"], best["registers"], best["ns_per_row"]) == ("hybrid-node", 5, 44)


def test_other_hardware_flags_or_forests_never_share_a_cell(store, farm):
    add_run(store, {"times": {NODE: 50}})
    add_run(store, {"times": {FEATURE: 70}, "on": machine(cflags="-O0")})
    assert {each["cflags"] for each in compared(farm)["results"]} == {"-O0"}
    assert "epyc #2: epyc CPU, gcc 12, -O0" in farm("compare", 1, 2).stdout
    add_run(store, {"times": {NODE: 60}, "of": workload(digest="retrained")})
    assert "magic, 25 trees, depth 5 #2" in farm("compare", 1, 3).stdout


def test_each_hosts_widest_instructions_share_a_row(store, farm):
    add_run(
        store,
        {"times": {"bit-sliced avx512": 5, "bit-sliced avx2": 8, "bit-sliced scalar": 20}},
        {"times": {"bit-sliced neon": 9}, "on": machine("m1")},
    )
    rows = [" ".join(line.split()) for line in farm("compare").stdout.splitlines()]
    assert "bit-sliced ns/row (avx512) 5.00 (neon) 9.00" in rows
    assert "bit-sliced avx2 ns/row (avx2) 8.00" in rows


def test_runs_and_methods_in_columns(store, farm):
    for ns in (10, 50, 55):
        add_run(store, {"times": {NODE: ns}})
    by_run, by_method = (farm("compare", "--by", by, "--format", "md").stdout for by in ("run", "method"))
    assert "| run 2 | run 3 |" in by_run and "| change |  | +10.0% |" in by_run
    assert "| epyc | ns/row | 100.0 | 80.0 | 55.0 |" in by_method


def test_table_one_keeps_sizes_apart_and_controls_out(store, farm):
    small = {"hybrid-node 5 split": 80, "hybrid-node 20 full": 20, "hybrid-node 2 split": 999}
    add_run(
        store,
        {"times": small | {"hybrid-node 0 split": 50, "hybrid-node 20 none": 60}, "of": workload(depth=10)},
        {"times": {NODE: 90}, "of": workload(depth=15)},
        {"times": {NODE: 1}, "of": workload(depth=20), "batch": 1},
    )
    rows = {(row["method"], row["baseline"], row["control"]): row for row in compared(farm, "--paper")}
    real, control = rows["hybrid-node", "native", None], rows["hybrid-node", "native", "registers 0"]
    assert [real[size] for size in ("all", "small", "large")] == pytest.approx([0.144 ** (1 / 3), 0.4, 0.9])
    assert (real["paper EPYC 7742 all"], real["paper M1 large"]) == (0.71, 0.66)
    assert rows["hybrid-node", "if-else", None]["small"] == pytest.approx(0.5)
    assert (control["all"], control["with registers all"]) == pytest.approx((0.5, 0.4))
    assert rows["hybrid-node", "native", "pack none"]["small"] == pytest.approx(0.6)
    table = farm("compare", "--paper").stdout
    assert "0.52 / 0.40 / 0.90  0.71 / 0.66 / 0.75" in table and "0.80 / 0.80 /    -" in table


def test_thirty_hosts_fit_a_narrow_terminal(store, farm, monkeypatch):
    add_run(
        store, *({"times": {FEATURE: 1000 + number}, "on": machine(f"h{number}")} for number in range(30))
    )
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TERM", "dumb")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for command in (["compare"], ["compare", "--paper"], ["show"], ["runs"]):
        assert max(map(len, farm(*command).stdout.splitlines())) <= 80
    table = farm("compare", "--method", "dynamic-feature").stdout
    assert all(f"1,0{number:02}" in table for number in range(30))


@pytest.mark.parametrize("command", ["show", "compare", "history", "runs"])
def test_names_stay_text(store, farm, command):
    add_run(store, {"times": {NODE: 50}, "on": machine(HOSTILE), "of": workload(HOSTILE)})
    table, markdown, sheet = (farm(command, "--format", name).stdout for name in ("table", "md", "csv"))
    assert "\x1b" not in table + markdown + sheet
    assert "[bold]|*x*\\x1b[2J" in table
    page = MarkdownIt().enable("table").render(markdown)
    assert "<img" not in page and "<em>" not in page and "[bold]|*x*" in page
    cells = [cell for row in csv.reader(io.StringIO(sheet)) for cell in row]
    assert any(cell.startswith("'=<img") for cell in cells) and not any(
        cell.startswith("=") for cell in cells
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "--hosts", "epic"], "Did you mean 'epyc'"),
        (["history", "--method", "hybrid-nod"], "Did you mean 'hybrid-node'"),
        (["show", 10**30], "The latest is 1"),
        (["show", "--logs", "--source"], "Choose one"),
        (["compare", "--paper", "--method", "native"], "none of the paper's methods"),
        (["report", "--out", "results.sqlite"], "must end in .html"),
        (["accept", "--note", "why"], "no open alert"),
        (["confirm", 7], "no alert 7"),
    ],
)
def test_mistakes_get_one_message(store, farm, arguments, message):
    add_run(store, {"times": {NODE: 50}})
    outcome = farm(*arguments)
    assert (outcome.status, outcome.stdout) == (2, "") and message in outcome.stderr
