"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7b5ea7", "#616e7c"];
const DASHES = { split: "solid", full: "dash", none: "dot" };
const STROKES = ["solid", "dash", "dot", "dashdot"];
const POINT_FIELDS = 7;
const MOST_LABELS = 12;

// Plotly reads a subset of HTML in every label.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const unique = (values) => [...new Set(values)];
const colour = (index) => COLOURS[index % COLOURS.length];

// A menu keeps its choice if that is still among the names.
function fill(menu, names) {
  menu.replaceChildren(...names.map((name) => new Option(name, name, false, name === menu.value)));
}

function draw(element, traces, layout) {
  const base = { font: { family: "system-ui, sans-serif" }, margin: { t: 40, r: 20, b: 50, l: 60 } };
  const config = { displaylogo: false, responsive: true, modeBarButtons: [["zoom2d", "resetScale2d", "toImage"]] };
  element.style.height = `${layout.height}px`;
  Plotly.react(element, traces, { ...base, ...layout }, config);
}

// Fills the section's first menu, and draws it now and whenever a menu changes.
function section(id, names, redraw) {
  const element = document.getElementById(id);
  const menus = Object.fromEntries([...element.querySelectorAll("select")].map((menu) => [menu.name, menu]));
  element.hidden = !names.length;
  fill(Object.values(menus)[0], names);
  const update = () => redraw(element, menus);
  element.addEventListener("change", update);
  if (names.length) update();
  return { menus, update };
}

function drawHeatMap(element, { workload, baseline }) {
  const { cells } = data.heat[workload.selectedIndex];
  const hosts = unique(cells.map((cell) => cell.host)).sort();
  const methods = unique(cells.map((cell) => cell.method));
  const grid = (value) => hosts.map((host) => methods.map((method) => {
    const cell = cells.find((each) => each.host === host && each.method === method);
    const speedup = cell?.speedups[baseline.value] ?? (cell && method === baseline.value && [1, "1.00x"]);
    return speedup ? value(cell, ...speedup) : null;
  }));
  const z = grid((cell, ratio) => Math.log2(ratio));
  const reach = Math.max(1.5, ...z.flat().map(Math.abs));
  draw(element.querySelector(".plot"), [{
    type: "heatmap", x: methods, y: hosts.map(plain), z, zmin: -reach, zmax: reach, xgap: 2, ygap: 2,
    colorscale: [[0, "#d55e00"], [0.5, "#f5f5f5"], [1, "#0072b2"]], showscale: false, hoverongaps: false,
    text: grid((cell, ratio) => `${ratio.toFixed(2)}x`).map((row) => row.map((text) => text ?? "")),
    texttemplate: "%{text}", hoverinfo: "text",
    hovertext: grid((cell, ratio, text) => `${plain(cell.kernel)}<br>${text}<br>${cell.time} ns/row`),
  }], {
    height: 80 + 40 * hosts.length, margin: { t: 40, r: 20, b: 10 },
    xaxis: { type: "category", side: "top", showgrid: false, automargin: true, ticks: "" },
    yaxis: { type: "category", autorange: "reversed", showgrid: false, automargin: true, ticks: "" },
  });
}

function drawRegisters(element, { shape }) {
  const { hosts } = data.registers[shape.selectedIndex];
  const methods = unique(hosts.flatMap(({ lines }) => lines.map((line) => line.method)));
  const plots = element.querySelector(".plots");
  [...plots.children].forEach((plot) => Plotly.purge(plot));
  plots.replaceChildren();
  for (const { host, cpu, lines } of hosts) {
    const names = lines.map(({ method, pack }) => [method, pack].filter(Boolean).join(" "));
    const traces = lines.map(({ method, pack, baseline, points }, index) => ({
      name: names[index], legendgroup: names[index], showlegend: names.indexOf(names[index]) === index,
      ...(baseline === "native" ? {} : { xaxis: "x2", yaxis: "y2" }),
      x: points.map(([count]) => count), y: points.map(([, mean]) => mean), customdata: points.map((each) => each[4]),
      error_y: {
        array: points.map(([, mean, , most]) => most - mean), thickness: 0.6, width: 2,
        arrayminus: points.map(([, mean, least]) => mean - least),
      },
      mode: "lines+markers", line: { color: colour(methods.indexOf(method)), dash: DASHES[pack] },
      hovertemplate: "%{x} registers: %{y:.2f} over %{customdata} workloads",
    }));
    const tickvals = unique(traces.flatMap((trace) => trace.x));
    const registers = { title: { text: "registers requested" }, tickvals, zeroline: false };
    const one = (x, y) => ({ type: "line", xref: `${x} domain`, yref: y, x0: 0, x1: 1, y0: 1, y1: 1, line: { width: 1 } });
    draw(plots.appendChild(document.createElement("div")), traces, {
      height: 340, showlegend: true, title: { text: plain(`${host}: ${cpu}`), x: 0, font: { size: 15 } },
      legend: { tracegroupgap: 0 }, shapes: [one("x", "y"), one("x2", "y2")],
      xaxis: { ...registers, domain: [0, 0.45] }, yaxis: { title: { text: "time / native" } },
      xaxis2: { ...registers, domain: [0.55, 1], anchor: "y2" }, yaxis2: { title: { text: "time / if-else" }, anchor: "x2" },
    });
  }
}

function historyTraces({ kernel, points }, index, field) {
  const figures = new Float32Array(Uint8Array.from(atob(points), (each) => each.charCodeAt(0)).buffer);
  const column = (offset) => [...figures.filter((_, at) => at % POINT_FIELDS === offset)];
  const [runs, y, low, high] = [0, field, field + 1, field + 2].map(column);
  const shared = { x: runs.map((run) => data.dates[run]), legendgroup: kernel };
  const bound = { ...shared, mode: "lines", line: { width: 0 }, showlegend: false, hoverinfo: "skip" };
  return [
    { ...bound, y: low },
    { ...bound, y: high, fill: "tonexty", fillcolor: `${colour(index)}40` },
    {
      ...shared, y, name: plain(kernel), mode: runs.length > 90 ? "lines" : "lines+markers",
      line: { color: colour(index), width: 1.3, dash: STROKES[Math.floor(index / COLOURS.length) % STROKES.length] },
      customdata: runs.map((run, at) => [run, low[at], high[at]]),
      hovertemplate: "run %{customdata[0]}: %{y:.4~r} [%{customdata[1]:.4~r}, %{customdata[2]:.4~r}]",
    },
  ];
}

function drawHistory(element, { host, workload, kernel, measure }) {
  const onHost = data.history.filter((series) => series.host === host.value);
  fill(workload, unique(onHost.map((series) => series.workload)));
  const onWorkload = onHost.filter((series) => series.workload === workload.value);
  fill(kernel, ["all", ...onWorkload.map((series) => series.kernel)]);
  const shown = onWorkload.filter((series) => ["all", series.kernel].includes(kernel.value));
  const events = shown.flatMap(({ kernel, events }) => events.map(([run, kind, text]) => ({ run, kind, text, kernel })));
  const marks = unique(events.map((event) => event.run)).sort((a, b) => a - b).map((run) => {
    const here = events.filter((event) => event.run === run);
    const lines = unique(here.map((event) => event.text)).map((text) => {
      const kernels = here.filter((event) => event.text === text).map((event) => event.kernel);
      return kernels.length < shown.length ? `${kernels.join(", ")}: ${text}` : text;
    });
    const kinds = unique(here.map((event) => event.kind));
    return { run, lines, kinds, x: data.dates[run], color: kinds.includes("regression") ? "#c62828" : "#616e7c" };
  });
  draw(element.querySelector(".plot"), shown.flatMap((each, index) => historyTraces(each, index, measure.selectedIndex ? 4 : 1)), {
    height: 480, showlegend: true, legend: { tracegroupgap: 0 }, hovermode: "closest",
    xaxis: { type: "date", title: { text: "UTC" } }, yaxis: { title: { text: measure.value }, type: "log", minorloglabels: "complete" },
    shapes: marks.map(({ x, color }) => (
      { type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line: { color, width: 1, dash: "dot" } })),
    annotations: marks.slice(-MOST_LABELS).map(({ x, color, kinds, lines }) => ({
      x, yref: "paper", y: 0, yanchor: "bottom", xanchor: "right", textangle: -90, showarrow: false, bgcolor: "#ffffffc0",
      font: { color, size: 11 }, text: kinds.join(", "), hovertext: lines.map(plain).join("<br>"),
    })),
  });
  element.querySelector(".events").replaceChildren(...marks.reverse().map(({ run, x, lines }) => (
    Object.assign(document.createElement("li"), { textContent: `${x}, run ${run}: ${lines.join("; ")}` }))));
}

section("heat", data.heat.map((map) => map.name), drawHeatMap);
section("registers", data.registers.map((shape) => shape.name), drawRegisters);
const timeline = section("history", unique(data.history.map((series) => series.host)).sort(), drawHistory);

function showSeries(link) {
  const { host, workload, kernel } = data.history.find((series) => series.id === Number(link.dataset.series));
  timeline.menus.host.value = host;
  fill(timeline.menus.workload, [workload]);
  fill(timeline.menus.kernel, [kernel]);
  timeline.update();
}

const links = document.querySelectorAll("a[data-series]");
links.forEach((link) => link.addEventListener("click", () => showSeries(link)));
if (links.length) showSeries(links[0]);
