"""What runs on a host: the C that is linked with each kernel, and the shell that runs jobs on all cores."""

from pathlib import Path

from farm_generator import Kernel

_FOLDER = Path(__file__).parent
_UNITS = ("main.c", "verify.c", "measure.c", "system.c")

JOBS_SCRIPT = (_FOLDER / "jobs.sh").read_text()
# Up to three of each reach every 16th offset in a page. The system randomises the pages.
PADDING_BYTES = (16, 64, 256, 1024)


def harness() -> Kernel:
    files = {name: (_FOLDER / name).read_bytes() for name in (*_UNITS, "harness.h")}
    return Kernel(files, {name: (name, "harness.h") for name in _UNITS})


def paddings() -> Kernel:
    units = {f"padding{size}.c": f'#define BYTES {size}\n#include "padding.c"\n' for size in PADDING_BYTES}
    files = {name: text.encode() for name, text in units.items()}
    files["padding.c"] = (_FOLDER / "padding.c").read_bytes()
    return Kernel(files, {name: (name, "padding.c") for name in units})
