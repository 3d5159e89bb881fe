"""A kernel as a folder to take home: the sources that the farm times, a Makefile and a description."""

import json
import re
from dataclasses import asdict
from pathlib import Path

from farm.errors import InputError
from farm_generator import Forest, Options, Target, generate

MANIFEST = "manifest.json"

_MAKEFILE = """\
# {method} for {target}. To cross-compile: make CC=aarch64-linux-gnu-gcc
CFLAGS ?= -O2
OBJECTS = {objects}

libforest.a: $(OBJECTS)
\trm -f $@
\t$(AR) rcs $@ $(OBJECTS)

{rules}
clean:
\trm -f libforest.a $(OBJECTS)

.PHONY: clean
"""
_RULE = "{unit}.o: {reads}\n\t$(CC) $(CFLAGS) -fPIC -c {unit} -o $@\n"
_PREFIX = re.compile(r"forest(?=_|\.[ah]\b)|FOREST(?=_)")


def export(forest: Forest, target: Target, options: Options, folder: Path, name: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,40}", name):
        raise InputError(f"--name must be a C name of lower-case letters, digits and _, not {name!r}.")
    outdated = _files_of_earlier_export(folder)
    kernel = generate(forest, target, options)
    makefile = _MAKEFILE.format(
        method=options.method,
        target=target,
        objects=" ".join(f"{unit}.o" for unit in kernel.units),
        rules="\n".join(
            _RULE.format(unit=unit, reads=" ".join(reads)) for unit, reads in kernel.units.items()
        ),
    )

    def renamed(text: str) -> str:
        return _PREFIX.sub(lambda prefix: name if prefix[0].islower() else name.upper(), text)

    originals = {**kernel.files, "Makefile": makefile.encode()}
    files = {
        renamed(file): content if file.endswith(".bin") else renamed(content.decode()).encode()
        for file, content in originals.items()
    }
    if len(files) < len(originals):
        raise InputError(f"The library has a {name}.h of its own. Choose another --name.")
    if foreign := sorted(file for file in files if file not in outdated and (folder / file).exists()):
        raise InputError(f"{folder / foreign[0]} exists and was not made by farm. Choose another --out.")

    manifest = {
        "target": str(target),
        **asdict(options),
        "source_digest": kernel.digest,
        "features": forest.feature_names or forest.features,
        "classes": None if forest.classes is None else forest.classes.tolist(),
        "category_codes": dict(forest.categories),
        "files": [*files, *(renamed(f"{unit}.o") for unit in kernel.units), f"lib{name}.a"],
    }
    folder.mkdir(parents=True, exist_ok=True)
    for file in outdated:
        (folder / file).unlink(missing_ok=True)
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2, default=str) + "\n")
    for file, content in files.items():
        (folder / file).write_bytes(content)


def _files_of_earlier_export(folder: Path) -> set[str]:
    """What may be replaced. Anything else in the folder is the user's."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    if not (folder / MANIFEST).exists():
        return set()
    try:
        listed = set(json.loads((folder / MANIFEST).read_bytes())["files"])
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f"{folder / MANIFEST} exists and was not made by farm. Choose another --out."
        ) from None
    return listed & {path.name for path in folder.iterdir()}
