import os
import random
import resource
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from alembic import command
from alembic.script import ScriptDirectory

from farm_db import Round, Source, Standing, Store, StoreError, Watch, connection, migrations, schema, sources
from tests.results.conftest import on_both
from tests.results.made_up import add_comparison, add_run, around, kernel, machine, workload
from tests.servers.processes import free_port


@on_both
def test_the_migrations_build_exactly_the_schema(store):
    with store.writing() as opened:
        config = migrations.configured(opened)
        command.check(config)
    assert ScriptDirectory.from_config(config).get_heads() == [schema.REVISION]


def test_a_current_database_opens_without_alembic(store, location):
    script = "import sys, farm_db; farm_db.Store(sys.argv[1]); sys.exit('alembic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script, location]).returncode == 0


@on_both
def test_a_run_reads_back_as_it_was_written(store):
    run = add_run(store, {"times": {"hybrid-node 20 split": 50.125}})
    store.add_log(run, "m1", "connect", "no\0answer", failure=True)
    *_, result = store.results(run)
    assert (result.machine, result.workload) == (machine(), workload())
    assert result.kernel == kernel("hybrid-node 20 split")
    assert result.summary.speedups == {"native": around(100 / 50.125), "if-else": around(80 / 50.125)}
    (round_,) = store.rounds(result.comparison)
    assert round_.samples[2] == [50.125, 51.125]
    assert abs(datetime.now(UTC) - round_.at) < timedelta(minutes=5)
    assert [log.message for log in store.failures(run)] == ["no\ufffdanswer"]


@on_both
def test_a_repeated_round_is_refused_whole(store):
    run = store.start_run({}, "farm run")
    comparison = add_comparison(store, run, {})
    before = store.results(run)
    with pytest.raises(StoreError):
        store.add_round(comparison, Round(0, {0: [1.0]}), {0: before[1].summary})
    assert store.results(run) == before


def test_a_slot_continues_only_on_the_same_ground(store):
    run, kernels = store.start_run({}, "farm run"), [kernel("native")]
    first = store.open_comparison(run, "slot", machine(), workload(), None, kernels)
    store.add_round(first, Round(0, {0: [1.0]}), {})
    store.open_comparison(run, "slot", machine(), workload(), None, kernels, rematch=True)
    assert store.open_comparison(run, "slot", machine(), workload(), None, kernels) == first
    second = store.open_comparison(run, "slot", machine(compiler="gcc 13"), workload(), None, kernels)
    assert [result.comparison for result in store.results(run)] == [second]
    assert (len(store.rounds(first)), store.rounds(second)) == (1, [])


@on_both
def test_a_series_survives_a_new_compiler_but_not_new_hardware(store):
    for night, on in enumerate([machine(), machine(), machine(compiler="gcc 13"), machine(hardware="new")]):
        add_run(store, {"times": {"native": 100 + night}, "on": on}, {"times": {}, "on": on, "rematch": True})
    old, new = [result.series for result in store.latest_results() if result.kernel.method == "native"]
    points = store.points([old, new], last=2)
    assert [[point.ns_per_row for point in points[each]] for each in (old, new)] == [[101, 102], [103]]


@on_both
def test_controllers_share_a_database_from_its_creation_on(location):
    def controller(number):
        script = (
            "import sys, farm_db; from tests.results.made_up import *; store = farm_db.Store(sys.argv[1]);"
            "[add_run(store, {'times': {}}) for _ in range(10)]"
        )
        root = os.pathsep.join(sys.path)
        return subprocess.run(
            [sys.executable, "-c", script, location], env={**os.environ, "PYTHONPATH": root}
        )

    with ThreadPoolExecutor(3) as pool:
        assert [done.returncode for done in pool.map(controller, range(3))] == [0, 0, 0]
    with closing(Store(location)) as store:
        points = store.points([result.series for result in store.latest_results()], last=100)
        assert [len(each) for each in points.values()] == [30, 30]


@on_both
def test_a_held_database_can_be_read_and_ends_a_writer_in_time(store, location, monkeypatch, farm):
    add_run(store, {"times": {}})
    monkeypatch.setattr(connection, "LOCK_WAIT_SECONDS", 0.3)
    with closing(Store(location)) as other:
        with store.writing():
            assert farm("show", "--format", "json").json["run"] == 1
            with pytest.raises(StoreError, match=r"Cannot write to the database .*lock"):
                other.start_run({}, "farm run")
        assert other.start_run({}, "farm run") == 2


def test_a_disk_that_takes_no_more_loses_nothing(store, location):
    run = add_run(store, {"times": {}})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2 << 20, limits[1]))
    try:
        with pytest.raises(StoreError, match=f"Cannot write to the database {location}"):
            store.keep_source(run, Source("big", {"a.c": random.Random(0).randbytes(4 << 20)}, {}))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (store.source("big"), len(store.results(run))) == (None, 2)
    assert add_run(store, {"times": {}}) == 2


@on_both
def test_a_name_has_one_holder_at_a_time(store, location):
    with closing(Store(location)) as other:
        with store.exclusive("a") as first, other.exclusive("a") as second, other.exclusive("b") as third:
            assert (first, second, third) == (True, False, True)
        with other.exclusive("a") as afterwards:
            assert afterwards


def test_a_store_outlives_a_dropped_connection(postgres):
    with closing(Store(postgres.new_database())) as store:
        add_run(store, {"times": {}})
        postgres.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname LIKE 'farm_%'"
        )
        assert add_run(store, {"times": {}}) == 2


def test_no_message_holds_a_password(postgres, farm):
    closed = f"127.0.0.1:{free_port()}"
    for url, status in [
        (postgres.url("missing"), 3),
        (postgres.url("postgres", "wrong s3cret"), 3),
        (f"postgres://farm@{closed}/farm?password=s3cret", 3),
        (f"postgresql://farm:a@s3cret@{closed}/farm", 2),
        ("postgresql://farm:s3cret/farm", 2),
        (f"postgresql:/farm:s3cret@{closed}/farm", 2),
        ("host=127.0.0.1 password=s3cret", 2),
        (f"mysql://farm:s3cret@{closed}/farm", 2),
    ]:
        outcome = farm("runs", "--db", url)
        assert (outcome.status, outcome.stderr[:6]) == (status, "Error:")
        assert "s3cret" not in outcome.stdout + outcome.stderr


def test_a_file_that_is_not_ours_is_left_alone(farm, tmp_path, store, location):
    (tmp_path / "data.csv").write_text("a,b\n" * 100)
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE customers (name)")
    with closing(sqlite3.connect(location)) as newer, newer:
        newer.execute("UPDATE farm_version SET version_num = '9999'")
    before = [(tmp_path / name).read_bytes() for name in ("data.csv", "other.db")]
    causes = {"data.csv": "not a database", "other.db": "customers", location: "newer", ".": "folder"}
    for name, cause in {**causes, "typo.sqlite": "no database"}.items():
        outcome = farm("runs", "--db", name)
        assert outcome.status == 2 and cause in outcome.stderr
    assert before == [(tmp_path / name).read_bytes() for name in ("data.csv", "other.db")]
    assert not (tmp_path / "typo.sqlite").exists()


def source(name, seed):
    return Source(
        name, {"shared.c": b"int x;", "own.S": random.Random(seed).randbytes(1000)}, {"own.S": ("own.S",)}
    )


def test_a_run_keeps_sources_up_to_its_budget_and_a_night_keeps_all(store, monkeypatch):
    monkeypatch.setattr(sources, "RUN_BUDGET", 1500)
    run, night = store.start_run({}, "farm run"), store.start_run({}, "farm nightly", "job")
    kept = [(run, "a", 1), (run, "twin of a", 1), (run, "b", 2), (run, "past the budget", 3)]
    kept += [(night, f"night {seed}", seed) for seed in (4, 5, 6)]
    for owner, name, seed in kept:
        store.keep_source(owner, source(name, seed))
    assert [name for _, name, _ in kept if not store.source(name)] == ["past the budget"]
    assert store.source("a") == source("a", 1)


@on_both
def test_pruning_spares_the_last_good_source(store, monkeypatch):
    monkeypatch.setattr(sources, "TOTAL_BUDGET", 2500)
    monkeypatch.setattr(sources, "GRACE", timedelta(0))
    run = add_run(store, {"times": {}})
    good = store.results(run)[0]
    store.settle({}, [Standing(Watch(good.series, "job", good.id, good.id, good.id))])
    names = [good.kernel.source, "old", "recent"]
    for seed, name in enumerate(names):
        store.keep_source(run, source(name, seed))
    store.finish_run(run, "complete")
    assert list(map(store.source, names)) == [source(names[0], 0), None, source("recent", 2)]
