import os
import re
import shutil
import subprocess

from farm_db import Alert, Interval, Kind, Standing, State, Watch
from tests.results.made_up import HOSTILE, add_run, machine, workload

# Runs after the page's own script: it uses the menus as a reader would, and writes down what it saw.
PROBE = """<script>
const seen = [];
const plot = (id) => document.querySelector(`#${id} .js-plotly-plot`).data;
const choose = (id, name, index) => {
  const menu = document.querySelector(`#${id} [name=${name}]`);
  menu.selectedIndex = index;
  menu.dispatchEvent(new Event("change", { bubbles: true }));
};
seen.push(plot("heat")[0].text.at(-1));
choose("heat", "baseline", 1);
seen.push(plot("heat")[0].text.at(-1), plot("registers")[0].y, plot("history").at(-1).y);
choose("history", "measure", 1);
seen.push(plot("history").at(-1).y);
document.body.dataset.seen = seen.join(" ");
</script>"""


def browse(page, tmp_path):
    """The page's DOM once its scripts have run, and the browser's console."""
    options = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    options += ["--disable-background-networking", "--disable-component-update", "--enable-logging=stderr"]
    options += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}"]
    options += ["--no-sandbox"] * (os.geteuid() == 0)
    command = [
        shutil.which("chromium") or "google-chrome",
        *options,
        "--virtual-time-budget=5000",
        "--dump-dom",
    ]
    done = subprocess.run([*command, page.as_uri()], capture_output=True, text=True, check=True, timeout=120)
    dom = re.sub("<script.*?</script>", "", done.stdout, flags=re.DOTALL)
    return dom, [line for line in done.stderr.splitlines() if ":CONSOLE" in line]


def test_the_report_draws_itself_offline_and_keeps_names_as_text(store, farm, tmp_path):
    link = '<a href="x">link</a>'
    for ns, edition in ((40, ""), (40, ""), (50, "slow")):
        times = {"hybrid-node 5 split": 80, "hybrid-node 20 split": ns}
        hosts = (machine(), machine(HOSTILE + link, cpu=link), machine("qemu", emulated=True))
        run = add_run(
            store, *({"times": times, "on": on, "of": workload(HOSTILE), "edition": edition} for on in hosts)
        )
    before, after = store.results(1)[3], store.results(run)[3]
    alert = Alert(
        after.series, Kind.REGRESSION, State.OPEN, before.id, after.id, run, None, Interval(1.25, 1.2, 1.3)
    )
    store.settle({}, [Standing(Watch(after.series, "job", *[before.id] * 3), (alert,))])
    assert farm("report", "--out", "site/report.html").status == 0

    page = tmp_path / "site" / "report.html"
    page.write_text(page.read_text() + PROBE)
    dom, console = browse(page, tmp_path)
    assert console == []  # a script's error would be there, and so would a refused request
    assert 'data-seen="1.00x,1.25x,2.00x 0.80x,1.00x,1.60x 0.8,0.5 40,40,50 2.5,2.5,2"' in dom
    assert "+25.0% [+20.0%, +30.0%]" in dom and ">generated source, regression</text>" in dom
    assert dom.count('js-plotly-plot"') == 4  # the emulated host has no figure
    elements = re.findall(r"<(\w+)", re.sub('="[^"]*"', "", dom))
    assert "img" not in elements and ">link</a>" not in re.sub('="[^"]*"', "", dom)
    assert re.search(r'<text[^>]*>[^<]*&lt;a href="x"&gt;link', dom)
