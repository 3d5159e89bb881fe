"""Each feature through each interface, on a small, a usual and a ten times larger LightGBM model and CSV."""

import ctypes
import os
import pickle
import subprocess
import tempfile
import time
import timeit
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.datasets import make_classification

import farm
from benchmarks.startup import FARM
from farm.views.tables import Table, print_table

SIZES = {
    "10 trees, 1,000 rows": (10, 1000),
    "100 trees, 20,000 rows": (100, 20_000),
    "1,000 trees, 200,000 rows": (1000, 200_000),
}
MODEL = "--model model.txt --dataset rows.csv --method auto --rounds 10"
COMMANDS = {
    "farm run --model, cold": f"{FARM} run {MODEL}",
    "farm run --model, warm": f"{FARM} run {MODEL}",
    "farm nightly": f"{FARM} nightly {MODEL}",
    "farm show": f"{FARM} show",
    "farm compare": f"{FARM} compare",
    "farm history": f"{FARM} history",
    "farm report": f"{FARM} report --out report.html",
    "farm hosts check --no-noise": f"{FARM} hosts check --no-noise",
    "farm generate": f"{FARM} generate --model model.txt --out forest",
    "make": "make -C forest",
}


def once(work: Callable[[], object]) -> str:
    started = time.perf_counter()
    work()
    return f"{time.perf_counter() - started:.2f} s"


def each_row(work: Callable[[], object], rows: int) -> str:
    calls = max(1, 2000 // rows)
    return f"{min(timeit.repeat(work, number=calls, repeat=3)) / calls / rows * 1e9:,.0f} ns/row"


def measure(trees: int, count: int) -> Iterator[tuple[str, str]]:
    rows, labels = make_classification(count, 30, n_informative=12, flip_y=0.1, random_state=1)
    frame, floats = pd.DataFrame(rows.round(4)).add_prefix("x"), rows.astype(np.float32)
    model = LGBMClassifier(n_estimators=trees, verbose=-1).fit(frame[:20_000], labels[:20_000])
    model.booster_.save_model("model.txt")
    frame.to_csv("rows.csv", index=False)

    for name, command in COMMANDS.items():
        yield (
            f"{name}",
            once(lambda command=command: subprocess.run(command.split(), capture_output=True, check=True)),
        )

    yield "farm.compile, cold", once(lambda: farm.compile(model))
    yield "farm.compile, warm", once(lambda: farm.compile(model))
    fast = farm.compile(model)
    yield "Pickling and loading a predictor", once(lambda: pickle.loads(pickle.dumps(fast)))
    forms = {
        "float32": floats,
        "float64": rows,
        "a DataFrame": frame,
        "one float32 row": floats[:1],
        "a DataFrame of one row": frame[:1],
    }
    for name, table in forms.items():
        yield f"predict_proba, {name}", each_row(lambda table=table: fast.predict_proba(table), len(table))
    yield "predict, float32", each_row(lambda: fast.predict(floats), count)

    subprocess.run(f"cc -shared forest/*.o -lm -o {trees}.so", shell=True, check=True)
    library, scores = ctypes.CDLL(f"./{trees}.so"), np.empty((count, 2))
    for function, table in (("forest_predict", floats), ("forest_predict_double", rows)):
        arguments = [*map(ctypes.c_size_t, (table.ctypes.data, count, scores.ctypes.data, 0))]
        yield f"{function}", each_row(lambda name=function, given=arguments: library[name](*given), count)


def main() -> None:
    figures = defaultdict(list)
    for trees, count in SIZES.values():
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            os.environ |= {"FARM_CACHE": f"{folder}/cache", "FARM_DB": f"{folder}/results.sqlite"}
            Path("hosts.toml").write_text(f'[hosts.local]\nlocal = true\nworkdir = "{folder}"\n')
            for name, figure in measure(trees, count):
                figures[name].append(figure)
    print_table(
        Table(["What", *SIZES], [[name, *each] for name, each in figures.items()], right=list(SIZES)), "md"
    )


if __name__ == "__main__":
    main()
