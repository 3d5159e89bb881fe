"""Real nights. A planted slowdown is tenfold, so that no machine is too noisy to confirm it."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from xml.etree import ElementTree

import pytest

from benchmarks.planted import planted, slowed
from farm.plan import Effort
from farm.tracking import confirm, screen, webhook
from tests.results.conftest import on_both
from tests.servers.entries import local_entry, write_hosts
from tests.servers.processes import free_port

NIGHT = (
    "nightly",
    "--dataset",
    "diabetes",
    "--trees",
    "12",
    "--depth",
    "3",
    "--rounds",
    "2",
    "--name",
    "job",
)


@pytest.fixture(scope="module")
def workdir(tmp_path_factory):
    return str(tmp_path_factory.mktemp("work"))


@pytest.fixture(autouse=True)
def register(tmp_path, workdir, monkeypatch):
    def write(name="box", **settings):
        write_hosts(
            tmp_path / "hosts.toml", {name: local_entry(tmp_path, **{"workdir": workdir, **settings})}
        )

    monkeypatch.setattr(confirm, "PAIRS", Effort(least=6, budget=0))
    monkeypatch.setattr(confirm, "BEYOND_DOUBT", 1e-4)
    monkeypatch.setattr(screen, "SHORT_HISTORY_SHIFT", 1000)  # other tests' load is no change of the host
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(webhook, "RETRY_SECONDS", (0,))
    write()
    return write


@pytest.fixture
def hook():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts, server.status, server.url = [], 200, f"http://127.0.0.1:{server.server_port}/t0ken"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def junit_counts():
    suite = ElementTree.parse("night.xml").find("testsuite")
    return [int(suite.get(name)) for name in ("tests", "failures", "errors")]


def test_a_regression_from_its_first_night_to_its_end(farm, location, hook):
    def night():
        return farm(
            *NIGHT, "--junit", "night.xml", "--summary", "night.md", "--webhook", hook.url, "--format", "json"
        )

    assert (night().status, junit_counts(), hook.posts) == (0, [3, 0, 0], [])
    with planted(900, ["hybrid-node"]):
        first = night()
        (alert,) = first.json["alerts"]
        assert (first.status, alert["new"], alert["changed"]) == (5, True, ["generated source"])
        assert 1 < alert["low"] < alert["ratio"] < alert["high"]
        assert junit_counts() == [3, 1, 0] and alert["reproduce"] in Path("night.md").read_text()
        second = night()
        assert (second.status, second.json["alerts"][0]["new"], len(hook.posts)) == (5, False, 1)
        assert "box: regression; changed: generated source" in hook.posts[0]["text"]
    assert farm("confirm", alert["id"]).status == 5
    assert farm(*alert["reproduce"].split()[1:], "--rounds", 2).status == 0
    assert (night().status, hook.posts[-1]["alerts"][0]["state"]) == (0, "mended")


def test_a_replaced_compiler_is_timed_against_what_the_old_one_built(farm, location, register, tmp_path):
    def install(version, predict):
        lines = ["#!/bin/sh", f'[ "$1" = --version ] && exec echo {version}']
        lines += [f'case "$*" in *"-c predict.c"*) {predict} ;; esac', 'exec cc "$@"']
        compiler.write_text("\n".join(lines))
        compiler.chmod(0o755)

    compiler, slow = tmp_path / "compiler", tmp_path / "slow.c"
    slow.write_bytes(slowed(b'#include "predict.c"\n', 900))
    register(cc=str(compiler))
    install("old", ":")
    arguments = (*NIGHT, "--method", "native", "--format", "json")
    assert farm(*arguments).status == 0
    install("new", f'for object; do :; done; exec cc -O2 -I. -c {slow} -o "$object"')
    outcome = farm(*arguments)
    assert outcome.status == 5 and {tuple(alert["changed"]) for alert in outcome.json["alerts"]} == {
        ("compiler",)
    }

    register(cc=str(compiler), workdir=str(tmp_path / "emptied"))
    gone = farm("confirm", outcome.json["alerts"][0]["id"])
    assert gone.status == 3 and "the earlier build is gone" in gone.stderr


@on_both
def test_a_lost_host_is_never_green_and_its_news_waits_for_the_webhook(farm, location, register, hook):
    farm(*NIGHT)
    register(cc="no-such-compiler")
    hook.status = 503
    refused = farm(*NIGHT, "--webhook", hook.url, "--junit", "night.xml")
    assert (refused.status, junit_counts(), len(hook.posts)) == (3, [4, 0, 4], 2)
    assert "status 503" in refused.stderr and "t0ken" not in refused.stdout + refused.stderr
    hook.status = 200
    for alerts in (3, 0):
        assert farm(*NIGHT, "--webhook", hook.url).status == 3
        assert (len(hook.posts[-1]["alerts"]), len(hook.posts[-1]["failures"])) == (alerts, 1)
    assert not any(b"t0ken" in path.read_bytes() for path in Path().glob("results.sqlite*"))


def test_an_overlapping_night_steps_aside(farm, store):
    with store.exclusive("job"):
        outcome = farm(*NIGHT)
    assert (outcome.status, store.runs()) == (3, []) and "still running" in outcome.stderr


def test_a_night_that_dies_leaves_no_green_file(farm, store, monkeypatch):
    def press_ctrl_c(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("farm.tracking.night.confirm", press_ctrl_c)
    assert farm(*NIGHT, "--junit", "night.xml").status == 130
    assert (junit_counts(), store.standings()) == ([1, 0, 1], {})


def test_bad_outputs_are_refused_before_the_night(farm, store):
    for option, value in (("--webhook", "t0ken"), ("--junit", "hosts.toml/night.xml"), ("--summary", ".")):
        outcome = farm(*NIGHT, option, value)
        assert (outcome.status, store.runs()) == (2, []) and "t0ken" not in outcome.stderr


def test_a_closed_webhook_is_named_without_its_url():
    assert (
        webhook.post(f"http://127.0.0.1:{free_port()}/t0ken", {}) == "it could not be reached (ConnectError)"
    )
