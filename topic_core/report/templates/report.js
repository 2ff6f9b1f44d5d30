"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();
// Plotly reads tags and entities in its labels, and "%{...}" in some of them.
const plain = (text) => String(text).replace(/[&<>%]/g, (c) => `&#${c.charCodeAt(0)};`);
const font = { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#1c2330" };
const options = { responsive: true, displayModeBar: false, showTips: false, typesetMath: false };

// With `top`, the values are shares, on a scale from 0 to that.
function drawLines(element, chart, top) {
  const named = typeof chart.x[0] === "string";
  const x = named ? chart.x.map((_, place) => place) : chart.x;
  const shown = (y) => (top ? `${(100 * y).toFixed(1)}%` : Number(y).toPrecision(4));
  const traces = chart.series.map(({ name, colour, values }) => ({
    x,
    y: values,
    name: plain(name),
    mode: top || x.length > 60 ? "lines" : "lines+markers",
    ...(top ? { fill: "tozeroy", fillcolor: `${colour}30` } : {}),
    line: { color: colour, width: 2 },
    marker: { size: 5 },
    hoverinfo: "text",
    hovertext: values.map((y, i) => `<b>${plain(name)}</b><br>${plain(chart.x[i])}: ${shown(y)}`),
  }));
  const axis = (title) => ({ title: { text: plain(title) }, automargin: true, fixedrange: true });
  const xaxis = { ...axis(chart.x_title), showgrid: false, zeroline: false };
  if (named) {
    const starts = chart.x.map((name) => (top ? name.split(/\u2013| to /)[0] : name));
    const room = top ? (element.clientWidth - 40) / (14 + 7 * starts.at(-1).length) : x.length;
    const count = Math.min(x.length, Math.max(Math.floor(room), 2));
    xaxis.tickvals = x.slice(0, count).map((i) => Math.round((i * (x.length - 1)) / (count - 1 || 1)));
    xaxis.ticktext = xaxis.tickvals.map((place) => plain(starts[place]));
    Object.assign(xaxis, { ticks: "outside", tickcolor: "#c5cad3" }, top && { tickangle: 0 });
  }
  const percent = top ? { tickformat: ".1~%", range: [0, top], nticks: 4 } : {};
  const layout = {
    font: { ...font, size: 11 },
    xaxis,
    yaxis: { ...axis(chart.y_title), gridcolor: "#e9ecf1", zeroline: false, ...percent },
    margin: { l: 36, r: 18, t: 6, b: 24 },
    showlegend: traces.length > 1,
    legend: { orientation: "h", yanchor: "bottom", y: 1.02 },
    hovermode: "closest",
  };
  return Plotly.newPlot(element, traces, layout, options);
}

function drawTrends(chart) {
  const top = 1.05 * Math.max(0.01, ...chart.series.flatMap(({ values }) => values));
  const alone = (series) => ({ ...chart, series: [series], x_title: "", y_title: "" });
  return chart.series.map((series, index) => drawLines(byId(`trend-${index}`), alone(series), top));
}

function drawMap(element, { terms, stars, topics }) {
  const point = (isStar) => ([x, y, text, topic, uses, listed]) => ({ x, y, text, topic, uses, listed, isStar });
  const points = [...stars.map(point(true)), ...terms.map(point(false))];
  const span = (values) => [Math.min(0, ...values) - 0.14, Math.max(0, ...values) + 0.14];
  const whole = () => ({ x: span(points.map((p) => p.x)), y: span(points.map((p) => p.y)) });
  let ranges = whole();

  // Labels go to the most important points first, wherever one still fits.
  function labels(wanted) {
    const [width, height] = [element.clientWidth, element.clientHeight];
    const [taken, said] = [[], new Set()];
    return wanted.flatMap((p) => {
      const x = ((p.x - ranges.x[0]) / (ranges.x[1] - ranges.x[0])) * width;
      const y = ((p.y - ranges.y[0]) / (ranges.y[1] - ranges.y[0])) * height;
      const [half, lift] = [p.text.length * (p.isStar ? 4.2 : 3) + 3, p.isStar ? 18 : 10];
      const xshift = Math.max(half - x, 0) + Math.min(width - x - half, 0);
      const free = (yshift) =>
        taken.every(([a, b, h]) => Math.abs(a - x - xshift) > h + half || Math.abs(b - y - yshift) > 15);
      const inside = x > 0 && x < width && y > 0 && y < height && taken.length < 150;
      const yshift = inside ? [lift, -lift].find(free) : undefined;
      if (yshift === undefined || said.has(p.text)) return [];
      if (!p.isStar) said.add(p.text);
      taken.push([x + xshift, y + yshift, half]);
      if (p.isStar) taken.push([x, y, 8]);
      const look = p.isStar
        ? { text: `<b>${plain(p.text)}</b>`, font: { size: 14, color: topics[p.topic][1] }, bgcolor: "#ffffffd9" }
        : { text: plain(p.text), font: { size: 11, color: "#39424f" } };
      return [{ x: p.x, y: p.y, xshift, yshift, showarrow: false, borderpad: 0, ...look }];
    });
  }

  function draw() {
    const query = folded(byId("search").value);
    const named = (p) => folded(topics[p.topic][0]) === query;
    const found = new Set(points.filter((p) => folded(p.text).includes(query) || named(p)));
    byId("found").textContent = query ? `${found.size} found` : "";
    const trace = (own, marker) => ({
      x: own.map((p) => p.x),
      y: own.map((p) => p.y),
      mode: "markers",
      hoverinfo: "text",
      hovertext: own.map((p) => {
        const details = `<br>${plain(topics[p.topic][0])}<br>${p.uses.toLocaleString("en")} uses`;
        return `<b>${plain(p.text)}</b>${p.isStar ? "" : details}`;
      }),
      marker: {
        color: own.map((p) => topics[p.topic][1]),
        opacity: own.map((p) => (!found.has(p) ? 0.08 : p.listed || query ? 0.9 : 0.35)),
        line: { color: "#fff", width: 0.7 },
        ...marker,
      },
    });
    const dots = points.filter((p) => !p.isStar);
    const traces = [
      trace(dots, { size: dots.map((p) => 4 + 2 * Math.log10(1 + p.uses)) }),
      trace(points.filter((p) => p.isStar), { symbol: "star", size: stars.length > 50 ? 10 : 18 }),
    ];
    const layout = {
      font,
      xaxis: { visible: false, range: [...ranges.x] },
      yaxis: { visible: false, range: [...ranges.y] },
      margin: { l: 0, r: 0, t: 0, b: 0 },
      showlegend: false,
      hovermode: "closest",
      annotations: labels([...found]),
    };
    return Plotly.react(element, traces, layout, { ...options, doubleClick: false });
  }

  function zoomOut() {
    ranges = whole();
    draw();
  }

  byId("search").addEventListener("input", zoomOut);
  return draw().then(() => {
    element.on("plotly_doubleclick", zoomOut);
    element.on("plotly_relayout", () => {
      ranges = { x: [...element.layout.xaxis.range], y: [...element.layout.yaxis.range] };
      draw();
    });
  });
}

function openLinkedCard() {
  const card = byId(location.hash.slice(1));
  if (card?.matches("details")) card.open = true;
}

byId("filter")?.addEventListener("input", ({ target }) => {
  for (const row of document.querySelectorAll("tr[data-topic]")) {
    const text = `${row.cells[0].textContent} ${row.cells[1].textContent}`;
    row.hidden = !folded(text).includes(folded(target.value));
    const card = byId(`topic-${row.dataset.topic}`);
    if (card) card.hidden = row.hidden;
  }
});
addEventListener("hashchange", openLinkedCard);
addEventListener("beforeprint", () => document.querySelectorAll(".card").forEach((card) => (card.open = true)));
openLinkedCard();
Promise.all([
  drawMap(byId("map"), data.map),
  ...(data.groups ? drawTrends(data.groups) : []),
  ...data.curves.map((curve, index) => drawLines(byId(`curve-${index}`), curve)),
]).then(() => (document.body.dataset.drawn = "yes"));
