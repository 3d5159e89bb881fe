"""`farm generate`, and the docs' walk-throughs."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import joblib
import pytest

import farm_generator
from farm_generator import METHODS
from tests.generator import models
from tests.generator.building import ARCHES, HERE, assert_as_trainer, emulator, kernel_of
from tests.servers.entries import local_entry, write_hosts

ROOT = HERE.parent.parent


@pytest.fixture
def model_file(tmp_path):
    joblib.dump(models.random_case(0)[0], "model.joblib")
    return "model.joblib"


def shell(script, **environment):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path} | environment
    return subprocess.run(
        ["sh", "-ec", script], env=environment, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def save_files_shown_in(page):
    """A code block whose first line is a comment with a file name is that file."""
    text = (ROOT / page).read_text()
    for code, name in re.findall(r"```\w+\n((?:#|//) (\w+\.\w+)\n.*?)```", text, re.DOTALL):
        Path(name).write_text(code)
    return text


def test_the_docs_take_a_model_to_a_c_program(tmp_path):
    write_hosts(tmp_path / "hosts.toml", {"here": local_entry(tmp_path)})
    commands = re.search(r"```sh\n(.*?)```", save_files_shown_in("docs/kernels.md"), re.DOTALL)[1]
    output = shell(commands + "python predict.py")
    assert "hybrid-node" in output
    assert output.endswith("class 2, with probability 1.00\n2 (150, 3)\n")


def test_a_new_method_is_one_file(tmp_path):
    save_files_shown_in("CONTRIBUTING.md")
    shutil.copytree(Path(farm_generator.__file__).parent, "copy/farm_generator")
    shutil.move("hot_path.py", "copy/farm_generator/methods")
    write_hosts(tmp_path / "hosts.toml", {"here": local_entry(tmp_path)})
    run = "farm run --method hot-path --trees 3 --rounds 2 --format json"
    results = json.loads(shell(run, PYTHONPATH=str(tmp_path / "copy")))["results"]
    assert {result["method"]: result["verified"] for result in results}["hot-path"]


@pytest.mark.parametrize("arch", ARCHES)
def test_the_library_is_the_kernel_that_the_farm_times(farm, model_file, arch):
    settings = ("--method", "hybrid-node", "--registers", 5, "--target", f"{arch}-linux")
    assert farm("generate", "--model", model_file, *settings, "--out", "my lib").status == 0
    model, rows = models.random_case(0)
    kernel = kernel_of(model, "hybrid-node", arch, registers=5)
    assert all(Path("my lib", name).read_bytes() == content for name, content in kernel.files.items())
    shell(
        f"cd 'my lib'; make CC={arch}-linux-gnu-gcc; {arch}-linux-gnu-gcc -static -I. $MAIN -L. -lforest -lm",
        MAIN=str(HERE / "runner.c"),
    )
    assert_as_trainer([*emulator(arch), "my lib/a.out"], model, rows)


def test_two_models_link_into_one_program(farm, model_file):
    joblib.dump(models.random_case(1)[0], "other.joblib")
    for name, file in (("first", model_file), ("second", "other.joblib")):
        assert (
            farm("generate", "--model", file, "--method", "if-else", "--name", name, "--out", name).status
            == 0
        )
    Path("main.c").write_text("""#include "first/first.h"
        #include "second/second.h"
        float row[99], one[FIRST_OUTPUTS + 1], two[SECOND_OUTPUTS + 1];
        int main(void) {
            return first_predict(row, 1, one, 0) || second_predict(row, 1, two, 0) ||
                   one[0] + one[1] + one[2] < 0.999 || two[0] + two[1] < 0.999 || two[2] != 0;
        }""")
    assert (
        shell("make -sC first CFLAGS=; make -sC second CFLAGS=; cc main.c */*.a -lm; ./a.out; echo fine")
        == "fine\n"
    )


def test_fast_math_is_refused(farm, model_file):
    farm("generate", "--model", model_file, "--method", "native", "--out", "lib")
    assert "-ffast-math would make" in shell("! make -C lib CFLAGS=-Ofast 2>&1")


def test_only_its_own_files_are_replaced(farm, model_file):
    def export(method, folder):
        return farm("generate", "--model", model_file, "--method", method, "--out", folder)

    export("if-else", "lib")
    Path("lib/notes.txt").write_text("mine")
    assert export("auto", "lib").status == 0
    assert not Path("lib/forest_part_0.c").exists()
    assert Path("lib/notes.txt").read_text() == "mine"

    Path("Makefile").write_text("mine")
    refused = export("auto", ".")
    assert (refused.status, Path("Makefile").read_text()) == (2, "mine")
    assert "Makefile exists" in refused.stderr


@pytest.mark.parametrize(
    ("option", "value", "hint"),
    [
        ("--method", "hybrid", "hybrid-node"),
        ("--target", "arm64-linux", "aarch64-linux"),
        ("--pack", "ful", "full"),
        ("--name", "a;b", "C name"),
        ("--name", "walk", "walk.h"),
        ("--model", "none.txt", "none.txt"),
    ],
)
def test_bad_options(farm, model_file, option, value, hint):
    outcome = farm("generate", "--model", model_file, "--out", "lib", option, value)
    assert outcome.status == 2
    assert hint in outcome.stderr
    assert not Path("lib").exists()


def test_methods_lists_every_one(farm):
    assert [row["method"] for row in farm("methods", "--format", "json").json] == list(METHODS)
