"""The named data sets come from FARM_DATA, or are downloaded once. The server here is on loopback."""

import gzip
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest

from farm.errors import InputError
from farm.workloads import DATASETS, PAPER_DATASETS, WorkloadSpec, prepare
from farm.workloads.catalogue import Download
from farm.workloads.sources import load_table


@pytest.fixture
def server(monkeypatch, tmp_path):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            self.send_response(200 if self.path in server.files else 404)
            self.end_headers()
            self.wfile.write(server.files.get(self.path, b""))

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests = {}, []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("FARM_DATA_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("FARM_CACHE", str(tmp_path / "cache"))
        yield server
        server.shutdown()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def made_up(rows, features):
    values = np.random.default_rng(0).integers(10, 99, (rows, features))
    return pd.DataFrame(values).add_prefix("f").assign(label=np.where(values[:, 0] > 50, "g", "h"))


MAGIC = "/159/magic+gamma+telescope.zip"


def magic(rows=19_020):
    return zipped(
        {"magic04.data": made_up(rows, 10).to_csv(index=False, header=False), "magic04.names": "..."}
    )


def test_a_data_set_is_downloaded_once(server):
    server.files[MAGIC] = magic()
    steps = []
    assert prepare(WorkloadSpec("magic", depth=3), progress=steps.append).summary.startswith(
        "19,020 rows, 10 f"
    )
    prepare(WorkloadSpec("magic", depth=4))
    assert server.requests == [MAGIC]
    assert any(step.startswith("Downloading") for step in steps)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "404"),
        ({MAGIC: magic(50)[:-40]}, "not a zip file"),
        ({MAGIC: zipped({"other": ""})}, "magic04.data"),
        ({MAGIC: magic(50)}, "50 rows of 10 features, not 19,020"),
    ],
)
def test_a_bad_download_is_explained_and_not_kept(server, files, cause):
    server.files = files
    with pytest.raises(InputError, match=rf"Could not get magic.*{cause}.*FARM_DATA"):
        load_table("magic", print)
    server.files = {MAGIC: magic()}
    assert len(load_table("magic", print).frame) == 19_020


def test_parts_are_joined_and_the_label_goes_last(server, monkeypatch):
    frame = made_up(40, 3).assign(job=np.resize(["a", "?", "b"], 40))[["label", "job", "f0", "f1", "f2"]]
    first, second = frame[:20], frame[20:].assign(label=frame.label + ".", job=frame.job.replace("a", "c"))
    parts = [part.to_csv(index=False, header=False) for part in (first, second)]
    inner = zipped({"second.gz": gzip.compress(f"|A title\n{parts[1]}".encode())})
    server.files["/1/parts.zip"] = zipped({"first": parts[0], "inner.zip": inner})
    monkeypatch.setitem(
        DATASETS, "parts", Download("1/parts.zip", ("first", "inner.zip/second.gz"), 40, 4, 0)
    )
    read = load_table("parts", print).frame
    assert read.target.tolist() == frame.label.tolist()
    assert read.iloc[:, 0].value_counts().to_dict() == {"b": 13, "a": 7, "c": 7}
    np.testing.assert_array_equal(read.iloc[:, 1:4], frame.iloc[:, 2:])


@pytest.mark.parametrize("name", [*PAPER_DATASETS, "mine"])
def test_farm_data_comes_first(server, name, tmp_path, monkeypatch):
    made_up(30, 4).to_csv(tmp_path / f"{name}.csv.gz", index=False)
    monkeypatch.setenv("FARM_DATA", str(tmp_path))
    table = load_table(name, print)
    assert (len(table.frame), server.requests) == (30, [])
    assert any("has 30 rows; the original has" in note for note in table.notes) == (name != "mine")


def test_a_mistyped_farm_data_starts_no_download(server, monkeypatch):
    monkeypatch.setenv("FARM_DATA", "no-such-folder")
    with pytest.raises(InputError, match="not a folder"):
        prepare(WorkloadSpec("magic"))
    assert server.requests == []
