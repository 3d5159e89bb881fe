"""Options, sweeps, suites and dry runs."""

import json

import pytest

from farm.errors import InputError
from farm.plan import Effort, Plan, make_plan
from farm_generator import TARGETS, Options

X86 = TARGETS["x86_64-linux"]


def shapes(plan):
    return [(item.workload.trees, item.workload.depth) for item in plan.items]


def test_the_default_is_hybrid_node_beside_both_baselines():
    (item,) = make_plan({}).items
    assert (item.workload.dataset, item.workload.trees, item.workload.depth) == ("digits", 25, 5)
    assert item.kernels(X86, ("scalar",)) == [
        Options("native"),
        Options("if-else"),
        Options("hybrid-node", 20, "split"),
    ]


def test_lists_multiply_and_equal_kernels_are_timed_once():
    options = {
        "trees": ["1, 2", "2"],
        "depth": "3,4,",
        "batch": "1,all",
        "registers": "0,5",
        "pack": "split,full",
    }
    plan = make_plan({**options, "method": "native,hybrid-node"})
    assert len(plan.items) == 8
    assert {item.batch for item in plan.items} == {1, None}
    assert [(o.registers, o.pack) for o in plan.items[0].kernels(X86, ("scalar",))[2:]] == [
        (0, None),
        (5, "split"),
        (5, "full"),
    ]


def test_an_isa_is_a_cap_that_the_host_may_not_reach():
    (item,) = make_plan({"method": "bit-sliced", "isa": "scalar,avx512,neon"}).items
    assert [options.isa for options in item.kernels(X86, ("scalar", "avx2"))[2:]] == ["scalar", "avx2"]


def test_the_paper_suite_is_the_papers_grid():
    plan = make_plan({}, "paper")
    assert len(plan.items) == 99
    small_and_deep = {(trees, depth) for trees in (1, 25) for depth in (5, 10, 15, 20)}
    assert set(shapes(plan)) == small_and_deep | {(10, 15), (50, 15), (100, 15)}
    kernels = plan.items[0].kernels(X86, ("scalar",))
    assert len({options.method for options in kernels}) == 8
    assert {options.registers for options in kernels} == {None, 5, 10, 20}
    assert Plan.from_json(json.loads(json.dumps(plan.to_json()))).items == plan.items


def test_options_override_a_suite():
    plan = make_plan({"dataset": "magic", "trees": "25", "rounds": 12}, "paper")
    assert shapes(plan) == [(25, 5), (25, 10), (25, 15), (25, 20)]
    assert plan.effort == Effort(least=12, budget=0)


def test_a_model_replaces_a_suites_shapes(tmp_path):
    (tmp_path / "model.json").write_text("{}")
    (item,) = make_plan({"model": "model.json", "dataset": "digits"}, "paper").items
    assert (item.workload.model, item.workload.trees) == (str(tmp_path / "model.json"), None)


def test_sweeps_on_one_workload_share_a_comparison_and_paths_follow_the_suite(tmp_path):
    (tmp_path / "suites").mkdir()
    (tmp_path / "suites" / "a,b.csv").write_text("1,2")
    suite = 'dataset = "a,b.csv"\nlabel = 1\n[[sweep]]\nmethod = "native-node"\n[[sweep]]\nregisters = [1, 2]'
    (tmp_path / "suites" / "mine.toml").write_bytes(suite.replace("\n", "\r\n").encode("utf-16"))
    (item,) = make_plan({}, "suites/mine.toml").items
    assert (item.workload.dataset, item.workload.label) == (str(tmp_path / "suites" / "a,b.csv"), "1")
    assert len(item.kernels(X86, ("scalar",))) == 5


@pytest.mark.parametrize(
    ("options", "effort"),
    [
        ({}, Effort(10, 0.01, 6)),
        ({"rounds": 20}, Effort(20, 0.01, 0)),
        ({"rounds": 20, "budget": 3}, Effort(20, 0.01, 3)),
        ({"rounds": 20, "precision": 2}, Effort(20, 0.02, 6)),
    ],
)
def test_effort(options, effort):
    assert make_plan(options).effort == effort


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('methods = "auto"', "Did you mean 'method'"),
        ("[[sweeps]]", "Did you mean 'sweep'"),
        ("# nothing", "sets no option"),
        ("[sweep]", "double brackets"),
        ("[[sweep]]\n[[sweep]]\ndept = 3", "sweep 2: Unknown key 'dept'. Did you mean 'depth'"),
        ("[[sweep]]\nrounds = 3", "`rounds` holds for the whole run"),
        ("trees = []", "trees: needs at least one value"),
        ("trees = true", "whole number"),
        ("trees = [", "not valid TOML"),
    ],
)
def test_mistakes_in_a_suite(tmp_path, text, message):
    (tmp_path / "suite.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        make_plan({}, "suite.toml")


MANY = ",".join(map(str, range(1, 200)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--methd", "native"), "--method"),
        (("--method", "hybrid_node"), "Did you mean 'hybrid-node'?"),
        (("--hosts", "locl"), "Did you mean 'local'?"),
        (("--dataset", "magik"), "Did you mean 'magic'?"),
        (("--dataset", ""), "dataset"),
        (("--pack", "ful"), "Did you mean 'full'?"),
        (("--isa", "avx"), "Did you mean 'avx2'?"),
        (("--suite", "papr"), "Did you mean 'paper'?"),
        (("--suite", "absent.toml"), "Cannot read absent.toml"),
        (("--trees", "0"), "--trees must be from 1"),
        (("--registers", "-1"), "whole number"),
        (("--batch", "1,024"), "commas separate values"),
        (("--batch", "0"), "at least 1 row"),
        (("--rounds", "1"), "rounds"),
        (("--budget", "nan"), "budget"),
        (("--method", "\x1b[2J"), "\\x1b[2J"),
        (("--trees", MANY, "--depth", MANY, "--batch", MANY), "the limit is 100,000"),
    ],
)
def test_bad_options_get_one_message_and_store_nothing(farm, local, tmp_path, arguments, message):
    outcome = farm("run", *arguments)
    assert (outcome.status, outcome.stdout) == (2, "")
    assert message in outcome.stderr
    assert not (tmp_path / "db").exists()


def test_a_dry_run_touches_nothing_and_warns_of_the_slow_baseline(farm, local, tmp_path):
    arguments = ("run", "--suite", "paper", "--dry-run", "--cache", tmp_path / "cache")
    plan = farm(*arguments, "--format", "json").json
    assert (plan["hosts"], len(plan["workloads"])) == (["local"], 99)
    seconds = {(w["trees"], w["depth"]): w["estimated_seconds"] for w in plan["workloads"][:8]}
    assert seconds[1, 5] < seconds[25, 5] < seconds[25, 20]
    assert "compiling the if-else baseline" in farm(*arguments).stdout
    assert [path.name for path in tmp_path.iterdir()] == ["hosts.toml"]
