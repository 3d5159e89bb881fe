"""From a data set's name to its table: a file, a copy that ships with scikit-learn, or a download."""

import hashlib
import http.client
import io
import os
import urllib.request
import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pandas as pd
from sklearn import datasets

from farm.cache import cached_folder
from farm.errors import InputError
from farm.files import read_bounded
from farm.workloads.catalogue import DATASETS, Download
from farm.workloads.spec import local_file
from farm.workloads.tables import Table, parse_table, read_table

UCI = "https://archive.ics.uci.edu/static/public"
_TIMEOUT_SECONDS = 30
_MAX_ARCHIVE_BYTES = 2**28


def load_table(dataset: str, progress: Callable[[str], object]) -> Table:
    download = DATASETS.get(dataset)
    if path := local_file(dataset):
        table = read_table(path)
        if download is None or len(table.frame) == download.rows:
            return table
        note = f"This copy of {dataset} has {len(table.frame):,} rows; the original has {download.rows:,}."
        return replace(table, notes=(note, *table.notes))
    if download is None:
        bundled = getattr(datasets, f"load_{dataset.replace('-', '_')}")(as_frame=True)
        return Table(bundled.frame.astype(float), named=True)

    def fill(folder: Path) -> None:
        url = f"{os.environ.get('FARM_DATA_URL', UCI).rstrip('/')}/{download.archive}"
        progress(f"Downloading {url}")
        try:
            _unpack(_fetch(url), download).to_parquet(folder / "table.parquet")
        except (OSError, http.client.HTTPException, zipfile.BadZipFile, KeyError, ValueError) as error:
            raise InputError(
                f"Could not get {dataset} from {url}: {str(error).rstrip('.')}. "
                f"Try again, or put {dataset}.csv.gz into a folder and name that in FARM_DATA."
            ) from None

    key = f"{dataset}-{hashlib.sha256(repr(download).encode()).hexdigest()[:16]}"
    return read_table(cached_folder("datasets", key, fill) / "table.parquet")


def _fetch(url: str) -> bytes:
    with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
        return bytes(response.read(_MAX_ARCHIVE_BYTES))  # a longer one is cut, and then fails to unpack


def _unpack(archive: bytes, download: Download) -> pd.DataFrame:
    """The archive's files as one table, with the label last."""
    frame = pd.concat([parse_table(_member(archive, name)).frame for name in download.members])
    if frame.shape != (download.rows, download.features + 1):
        raise InputError(
            f"it has {len(frame):,} rows of {frame.shape[1] - 1} features, "
            f"not {download.rows:,} of {download.features}"
        )
    labels = frame.pop(frame.columns[download.label])
    if labels.dtype.kind != "f":
        labels = labels.astype(str).str.rstrip(".")  # adult's test file ends its labels with a full stop
    return frame.assign(target=labels.to_numpy()).reset_index(drop=True)


def _member(content: bytes, path: str) -> bytes:
    for name in path.split("/"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            content = read_bounded(archive.open(name))
    return content
