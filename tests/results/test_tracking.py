"""The rules of tracking, over many nights. Times are made up, and so are the confirmations."""

import math
import random
from datetime import timedelta
from types import SimpleNamespace

import pytest

from farm.analysis import history
from farm.hosts import Host
from farm.stats import Estimate
from farm.tracking import night as tracking
from farm.tracking.accept import accept_alerts
from farm.tracking.judge import Evidence
from farm.transport import HostFailure
from farm.workloads import WorkloadSpec
from tests.results.conftest import on_both
from tests.results.made_up import add_run, machine, workload

NODE = "hybrid-node 20 split"
PLAN = SimpleNamespace(item_of=lambda slot: SimpleNamespace(workload=WorkloadSpec("my data.csv", trees=25)))


@pytest.fixture
def night(store, monkeypatch):
    """One night on which the kernel's build takes `ns`. The host's slowness multiplies every time."""
    true_times = {}

    def run(ns=50, edition="", slowness=1.0, error=0.004, outcome=None, absent=False, name="job", **where):
        def evidence(suspect):
            own = true_times[suspect.result.id]
            ratios = {
                each.id: Estimate(math.log(own / true_times[each.id]), error, 20)
                for each in suspect.references
            }
            found = Evidence(Estimate(math.log(own * slowness), error, 20), ratios)
            return outcome(found) if outcome else found

        def confirm(_, suspects):
            return {
                suspect.result.series: evidence(suspect) for each in suspects.values() for suspect in each
            }

        times = {"native": 100, "if-else": 80, NODE: ns}
        measured = {
            "times": {key: each * slowness for key, each in times.items()},
            "edition": edition,
            **where,
        }
        number = add_run(store, *[measured] * (not absent), nightly=name)
        true_times.update(zip((each.id for each in store.results(number)), times.values(), strict=False))
        monkeypatch.setattr(tracking, "confirm", confirm)
        found = tracking.track(store, name, number, PLAN, [Host(name="epyc", local=True)])
        store.mark_announced([finding.alert for finding in found.news])
        return found

    return run


def told(night):
    return night.status, [(each.alert.kind, each.status(night.run)) for each in night.findings]


@on_both
def test_a_regression_is_new_once_and_fails_until_it_is_mended(night):
    assert told(night()) == (0, [])
    first = night(52.5, "slow")
    assert told(first) == (5, [("regression", "new")])
    assert (first.findings[0].size, first.findings[0].cause) == (
        "+5.0% [+4.1%, +5.9%]",
        "changed: generated source",
    )
    assert (
        "--hosts epyc --dataset 'my data.csv' --trees 25 --method hybrid-node"
        in first.findings[0].alert.reproduce
    )
    for _ in range(2):
        again = night(52.5, "slow")
        assert (told(again), again.news) == ((5, [("regression", "open since run 2")]), [])
    assert night(50, "fixed", error=0.02).status == 5  # too noisy to show that it is mended
    assert told(night(50, "fixed")) == (0, [("regression", "mended")])
    assert told(night(50, "fixed")) == (0, [])


def test_accepting_starts_a_new_segment(night, farm):
    night()
    night(55, "slow")
    assert farm("accept", "--note", "needed for NaN").status == 0
    assert told(night(55, "slow")) == (0, [])
    assert "regression accepted: needed for NaN" in farm("history").stdout
    assert "not open" in farm("accept", 1, "--note", "again").stderr
    assert night(58, "slower").findings[0].size.startswith("+5.5%")


def test_accept_takes_no_more_than_was_meant(night, farm):
    night()
    night(55, "slow")
    assert night(absent=True).status == 5
    assert "differ in host or cause" in farm("accept", "--note", "why").stderr
    assert len(farm("alerts", "--format", "json").json) == 4
    assert farm("accept", "--all", "--note", "why").status == 0
    assert farm("alerts", "--format", "json").json == []


def test_a_night_does_not_undo_an_accept_made_while_it_ran(night, store):
    def accept_meanwhile(evidence):
        accept_alerts(store, {1}, "fine", 3)
        return evidence

    night()
    night(55, "slow")
    assert told(night(55, "slow", outcome=accept_meanwhile)) == (0, [])


def test_small_steps_cannot_creep_past_the_pinned_build(night):
    assert [night(50 * 1.01**step, f"step {step}").status for step in range(5)] == [0, 0, 0, 5, 5]


def test_an_improvement_is_reported_and_becomes_the_reference(night):
    night()
    assert told(night(40, "fast")) == (0, [("improvement", "new")])
    assert night(50).status == 5


def test_a_noisy_confirmation_neither_alerts_nor_lets_the_build_pass(night):
    night()
    noisy = night(52.5, "slow", error=0.03)
    assert (told(noisy), len(noisy.unsettled)) == ((0, []), 1)
    assert night(52.5, "slow").status == 5


def test_a_failed_confirmation_is_not_green_and_is_made_up_for(night):
    night()
    assert night(55, "slow", outcome=lambda _: HostFailure("connect", "lost")).status == 3
    assert night(55, "slow").status == 5


def test_a_slower_host_is_no_regression(night):
    for _ in range(6):
        night()
    slower = night(slowness=1.1, on=machine(system="Linux 6.2"))
    assert told(slower) == (0, [("host changed", "new")] * 3)
    assert "binary is the same" in slower.findings[0].cause and "Linux 6.2" in slower.findings[0].cause
    assert told(night(slowness=1.1, on=machine(system="Linux 6.2"))) == (0, [])


def test_noise_alone_raises_nothing(night):
    noise = random.Random(1)
    assert [told(night(slowness=noise.gauss(1, 0.03))) for _ in range(40)] == [(0, [])] * 40


def test_a_bad_moment_that_fresh_rounds_do_not_repeat_raises_nothing(night):
    night()
    calm = Evidence(Estimate(math.log(100), 0.5, 20))
    spike = night(slowness=2, outcome=lambda _: calm)
    assert (spike.confirmations, told(spike)) == (3, (0, []))


def test_history_stands_in_when_the_last_good_build_is_gone(night):
    def gone(evidence):
        return Evidence(evidence.time)

    night()
    assert told(night(on=machine(compiler="gcc 13"), outcome=gone)) == (0, [])
    for state in ("new", "open since run 3"):
        assert told(night(60, on=machine(compiler="gcc 14"), outcome=gone)) == (3, [("unconfirmed", state)])


def test_a_night_without_data_is_not_green(night, farm):
    night()
    assert told(night(absent=True)) == (3, [("stale", "new")] * 3)
    assert told(night(absent=True, name="another job")) == (0, [])
    assert told(night()) == (0, [("stale", "mended")] * 3)
    assert night(absent=True).status == 3
    farm("accept", "--note", "the host is retired")
    assert told(night(absent=True)) == (0, [])


def test_series_go_stale_when_the_job_stops_running(night, farm, monkeypatch):
    night()
    assert "stale" not in farm("history").stdout
    monkeypatch.setattr(history, "STALE_AFTER", timedelta(0))
    assert "stale" in farm("history").stdout


@pytest.mark.parametrize("where", [{"on": machine(hardware="new")}, {"of": workload(digest="retrained")}])
def test_new_ground_starts_a_new_series(night, where):
    night()
    assert told(night(90, **where)) == (0, [("new series", "new")] * 3)
    assert told(night(90, **where)) == (0, [])


def test_new_hardware_does_not_close_a_regression(night):
    night()
    night(55, "slow")
    assert [night(55, "slow", on=machine(hardware="new")).status for _ in range(2)] == [5, 5]


def test_emulated_times_raise_nothing(night):
    night(on=machine(emulated=True))
    assert told(night(500, "slow", on=machine(emulated=True))) == (0, [])
