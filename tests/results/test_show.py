import subprocess
import sys

from farm_db import Source
from tests.results.made_up import add_run, kernel, machine, workload

NODE = "hybrid-node 20 split"


def test_the_json_has_the_promised_shape(store, farm):
    run = add_run(store, {"times": {NODE: 50}})
    store.add_log(run, "m1", "connect", "refused", failure=True)
    store.finish_run(run, "incomplete")
    outcome = farm("show", "--format", "json")
    assert (outcome.status, outcome.json["run"], outcome.json["status"]) == (0, 1, "incomplete")
    assert outcome.json["failures"] == [{"host": "m1", "stage": "connect", "message": "refused"}]
    promised = {"host": "epyc", "arch": "x86_64", "emulated": False, "dataset": "magic", "features": 10}
    promised |= {"trees": 25, "depth": 5, "nodes": 1000, "method": "hybrid-node", "registers": 20}
    promised |= {"verified": True, "rounds": 10, "ns_per_row": 50}
    *baselines, result = outcome.json["results"]
    assert [each["method"] for each in baselines] == ["native", "if-else"]
    assert result.items() >= promised.items()
    assert result["speedups"]["native"] == {"ratio": 2, "low": 2 / 1.02, "high": 2.04, "verdict": "faster"}


def test_a_wrong_kernel_shows_no_time(store, farm):
    run = store.start_run({}, "farm run")
    comparison = store.open_comparison(run, "slot", machine(), workload(), None, [kernel(NODE)])
    store.set_verified(comparison, {0: False})
    assert "wrong predictions" in farm("show").stdout
    assert farm("show", "--format", "json").json["results"][0]["ns_per_row"] is None


def test_source_logs_and_samples_on_request(store, farm, tmp_path):
    run = add_run(store, {"times": {NODE: 50}})
    store.keep_source(run, Source(kernel(NODE).source, {"trees.S": b"\tret\n"}, {}))
    store.add_log(run, "epyc", "build", "warning: unused")
    assert "trees.S <==\n\tret" in farm("show", "--source", "--method", "hybrid-node").stdout
    farm("show", run, "--out", "saved", "--method", "hybrid-node")
    assert [path.read_text() for path in tmp_path.glob("saved/*/trees.S")] == ["\tret\n"]
    assert "not in the database" in farm("show", "--source", "--method", "native").stderr
    assert "warning: unused" in farm("show", "--logs").stdout
    samples = farm("show", "--samples", "--method", "hybrid-node", "--format", "json").json
    assert [sample["ns_per_row"] for sample in samples] == [50, 51]


def test_runs_tells_a_killed_run_from_a_live_one(store, location, farm):
    script = "import sys, farm_db; farm_db.Store(sys.argv[1]).start_run({}, 'farm run')"
    subprocess.run([sys.executable, "-c", script, location], check=True)
    store.start_run({}, "farm run")
    assert [run["status"] for run in farm("runs", "--format", "json").json] == ["running", "interrupted"]


def test_reading_before_any_run_makes_no_file(farm, home):
    outcome = farm("runs")
    assert outcome.status == 0 and "no runs yet" in outcome.stdout
    assert farm("show").status == farm("compare").status == 2
    assert not list(home.rglob("*.sqlite"))


def test_history_draws_a_step_and_marks_its_cause(store, farm):
    for night in range(6):
        add_run(
            store,
            {"times": {NODE: 50 if night < 4 else 80}, "on": machine(cflags="-O2" if night < 4 else "-O1")},
        )
    lines = farm("history", "--method", "hybrid-node").stdout.splitlines()
    top, marks = lines[1], lines[6]
    assert top.index("█") == marks.index("f") and "run 5: flags (from -O2 to -O1)" in lines[8]
    (series,) = farm("history", "--method", "hybrid-node", "--last", 3, "--format", "json").json
    assert [(each["ns_per_row"], len(each["changes"])) for each in series["points"]] == [
        (50, 0),
        (80, 1),
        (80, 0),
    ]
    assert "1 of 3 series" in farm("history", "--limit", 1).stdout
