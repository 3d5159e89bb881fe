"""Makes docs/live.svg: one frame of a real run in tmux, on three hosts that are all this machine."""

import argparse
import io
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from benchmarks.startup import FARM

WIDTH, HEIGHT = 96, 40
HOSTS = """
[hosts.gcc]
local = true
cc = "gcc"

[hosts.clang]
local = true
cc = "clang"

[hosts.arm-emulated]
local = true
cc = "aarch64-linux-gnu-gcc -static"
emulator = "qemu-aarch64"
"""
# Black, red, green, yellow, blue, magenta, cyan and white; then the bright ones, of which only grey is used.
COLOURS = [(0, 0, 0), (255, 123, 114), (86, 211, 100), (227, 179, 65), (121, 192, 255), (210, 168, 255)]
COLOURS += [(57, 197, 207), (230, 237, 243)]
THEME = TerminalTheme((22, 27, 34), COLOURS[-1], COLOURS, [(88, 96, 105), *COLOURS[1:]])


def frames(folder: Path, arguments: list[str]) -> Iterator[Text]:
    tmux = ["tmux", "-u", "-f", "/dev/null", "-S", str(folder / "tmux")]
    (folder / "hosts.toml").write_text(HOSTS)
    files = ["--hosts-file", str(folder / "hosts.toml"), "--db", str(folder / "results.sqlite")]
    subprocess.run(
        [*tmux, "new", "-d", "-x", str(WIDTH), "-y", str(HEIGHT), FARM, *arguments, *files], check=True
    )
    while not (
        screen := subprocess.run([*tmux, "capture-pane", "-ep"], capture_output=True, text=True)
    ).returncode:
        yield Text.from_ansi(screen.stdout.rstrip())
        time.sleep(0.25)


def merit(frame: Text) -> tuple[bool, int, int]:
    """The most figures, while a host is a little past the middle of its rounds."""
    bar = re.search(r"(?:time|rematch) +(━+)(─+)", frame.plain)
    return bar is not None, frame.plain.count("±"), -abs(len(bar[1]) - 2 * len(bar[2])) if bar else 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs" / "live.svg")
    parser.add_argument("--method", default="hybrid-node,bit-sliced")
    options = parser.parse_args()
    arguments = ["run", "--hosts", "all", "--method", options.method]
    with tempfile.TemporaryDirectory() as folder:
        best = max(frames(Path(folder), arguments), key=merit)
    if not merit(best)[0]:
        raise SystemExit(f"The run timed nothing:\n{best.plain}")
    console = Console(record=True, width=WIDTH, file=io.StringIO())
    console.print(best)
    svg = console.export_svg(title=" ".join(["farm", *arguments]), theme=THEME)
    options.out.write_text(re.sub(r"\s*@font-face \{.*?\}", "", svg, flags=re.DOTALL))  # fetches nothing
    print(best.plain)


if __name__ == "__main__":
    main()
