"""How long a newcomer waits: for help, and for the default run with cold and with warm caches."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from farm.views.tables import Table, print_table

FARM = str(Path(sys.executable).with_name("farm"))


def seconds(home: str, *arguments: str) -> float:
    """In an empty home, no cache or setting of the user's counts. Python may keep its bytecode."""
    start = time.perf_counter()
    environment = {"HOME": home, "PATH": os.environ["PATH"]}
    subprocess.run([FARM, *arguments], cwd=home, env=environment, capture_output=True, check=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    helps, cold, warm = [], [], []
    for _ in range(parser.parse_args().repeats):
        with tempfile.TemporaryDirectory() as home:
            cold.append(seconds(home, "run"))
            warm.append(seconds(home, "run"))
            helps += [seconds(home, "--help") for _ in range(5)]
    cases = {"farm --help": helps, "farm run, cold caches": cold, "farm run, warm caches": warm}
    rows = [(name, f"{median(times):.2f}", f"{max(times):.2f}") for name, times in cases.items()]
    print_table(Table(("command", "median, s", "slowest, s"), rows, right=("median, s", "slowest, s")), "md")


if __name__ == "__main__":
    main()
