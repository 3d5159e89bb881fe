"""Time and memory to load large models and data files: at a tenth of the size, and at the full size."""

import argparse
import json
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

FEATURES = 20


def write_models(folder: Path, nodes: int) -> dict[str, Path]:
    """One real tree of each trainer, repeated until the model has this many nodes."""
    import copy

    import joblib
    import lightgbm
    import numpy as np
    import xgboost
    from sklearn.ensemble import RandomForestRegressor

    rows = np.random.default_rng(0).normal(size=(5000, FEATURES))
    target = rows.sum(axis=1)
    forest = RandomForestRegressor(1, random_state=0).fit(rows, target)
    (tree,) = forest.estimators_
    forest.estimators_ = [copy.deepcopy(tree) for _ in range(nodes // tree.tree_.node_count)]
    joblib.dump(forest, folder / "model.joblib")

    settings = {"num_leaves": 2048, "min_data_in_leaf": 1, "verbose": -1}
    text = lightgbm.train(settings, lightgbm.Dataset(rows, target), 1).model_to_string()
    head, tree_text = text.partition("end of trees")[0].split("Tree=0")
    trees = "".join(f"Tree={number}{tree_text}" for number in range(nodes // 4095))
    (folder / "model.txt").write_text(f"{head}{trees}end of trees\n")

    booster = xgboost.train({"max_depth": 0, "lambda": 0}, xgboost.DMatrix(rows, target), 1)
    document = json.loads(booster.save_raw("json"))
    model = document["learner"]["gradient_booster"]["model"]
    count = nodes // len(model["trees"][0]["parents"])
    model["trees"] = [model["trees"][0] | {"id": number} for number in range(count)]
    model |= {"tree_info": [0] * count, "iteration_indptr": list(range(count + 1))}
    model["gbtree_model_param"]["num_trees"] = str(count)
    (folder / "model.json").write_text(json.dumps(document, separators=(",", ":")))
    xgboost.Booster(model_file=folder / "model.json").save_model(folder / "model.ubj")
    names = {
        "scikit-learn, joblib": "joblib",
        "LightGBM": "txt",
        "XGBoost, JSON": "json",
        "XGBoost, UBJSON": "ubj",
    }
    return {name: folder / f"model.{suffix}" for name, suffix in names.items()}


def write_tables(folder: Path, rows: int) -> dict[str, Path]:
    import numpy as np
    import pandas as pd

    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, FEATURES)).round(5)).add_prefix("x")
    frame["label"] = random.choice(["yes", "no"], rows)
    text = frame.to_csv(index=False)
    (folder / "plain.csv").write_text(text)
    (folder / "european.csv").write_text(text.translate(str.maketrans(",.", ";,")))
    frame.to_parquet(folder / "table.parquet")
    names = {"CSV": "plain.csv", "CSV, decimal commas": "european.csv", "Parquet": "table.parquet"}
    return {name: folder / file for name, file in names.items()}


def load(path: Path) -> tuple[str, float, float]:
    """What was loaded, the seconds after the imports, and the process's peak memory in MB."""
    import sklearn.ensemble  # noqa: F401

    from farm.models import load_forest
    from farm.workloads.tables import read_table

    start = time.perf_counter()
    size = (
        f"{load_forest(path).nodes:,} nodes"
        if path.stem == "model"
        else f"{len(read_table(path).frame):,} rows"
    )
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return size, seconds, peak / 1e6


def in_fresh_process(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def measure(write: Callable[[Path, int], dict[str, Path]], size: int) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        for name, path in in_fresh_process(write, Path(folder), size).items():
            loaded, seconds, peak = in_fresh_process(load, path)
            yield f"| {name} | {loaded} | {path.stat().st_size / 1e6:,.0f} | {seconds:.1f} | {peak:,.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=10_000_000)
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    print("| File | Size | MB on disk | Seconds | Peak MB |\n| --- | --- | --- | --- | --- |")
    for write, size in ((write_models, options.nodes), (write_tables, options.rows)):
        for part in (size // 10, size):
            for line in measure(write, part):
                print(line, flush=True)


if __name__ == "__main__":
    main()
