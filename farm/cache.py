"""The controller's cache: folders that are named by their content and appear whole or not at all."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path


def cache_root() -> Path:
    return Path(os.environ.get("FARM_CACHE") or user_cache_path("forest-farm")).expanduser().absolute()


def cached_folder(kind: str, key: str, fill: Callable[[Path], object]) -> Path:
    """The folder for `key`. If it is missing, one thread or process calls `fill` while the others wait."""
    folder = cache_root() / kind / key
    if folder.is_dir():
        return folder
    cache_root().mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds users' rows and runnable code
    folder.parent.mkdir(exist_ok=True)
    lock = folder.parent / f"{key}.lock"
    with FileLock(lock):
        if not folder.is_dir():
            with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".partial-") as scratch:
                draft = Path(scratch, key)
                draft.mkdir()
                fill(draft)
                draft.rename(folder)
    lock.unlink(missing_ok=True)  # whoever still waits on it will find the folder
    return folder
