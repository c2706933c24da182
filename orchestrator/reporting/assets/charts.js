"use strict";

// Generic chart types, which know nothing of the report's data. report_cards.js uses them.
// A series has `group`, `color` and `isDimmed`. Dimmed series are gray and are drawn first.

const PLOT = { width: 400, height: 250, left: 64, right: 388, top: 10, bottom: 208 };

/** Returns [minimum, maximum] of `values`, ignoring null. */
function computeExtent(values) {
  return values.reduce(
    ([min, max], value) => (value === null ? [min, max] : [Math.min(min, value), Math.max(max, value)]),
    [Infinity, -Infinity]);
}

/** Returns a function that maps `values` onto `start` to `end`. Its `ticks` are [value, label] pairs. */
function createLinearScale(values, start, end, maxTickCount = 5) {
  let [min, max] = computeExtent(values);
  if (min > max) min = max = 0;
  const magnitude = Math.max(Math.abs(min), Math.abs(max));
  const margin = max - min > 1e-6 * magnitude ? (max - min) * 0.04 : magnitude / 10 || 1;
  [min, max] = [min - margin, max + margin];
  const power = 10 ** Math.floor(Math.log10((max - min) / maxTickCount));
  const step = power * [1, 2, 5, 10].find((factor) => (max - min) / (power * factor) <= maxTickCount);
  const scale = (value) => start + ((end - start) * (value - min)) / (max - min);
  scale.ticks = [];
  for (let tick = Math.ceil(min / step); tick * step <= max; tick++) {
    scale.ticks.push([tick * step, (tick * step + 0).toLocaleString("en", { maximumSignificantDigits: 8 })]);
  }
  return scale;
}

/** Like `createLinearScale`, for evenly spaced `labels`. The scale's argument is an index. */
function createOrdinalScale(labels, start, end) {
  const scale = (index) => start + ((end - start) * (index + 0.5)) / labels.length;
  const stride = Math.ceil(labels.length / 8);
  const maxLength = Math.floor(((end - start) * stride) / labels.length / 7);
  const truncateLabel = (label) => (label.length > maxLength ? `…${label.slice(1 - maxLength)}` : label);
  scale.ticks = labels.map((label, index) => [index, truncateLabel(label)]).filter(([index]) => index % stride === 0);
  return scale;
}

function createPlot(xScale, yScale, xTitle, yTitle, marks) {
  const { width, height, left, right, top, bottom } = PLOT;
  const tickPath = xScale.ticks.map(([value]) => `M${xScale(value)} ${bottom}v4`).join("");
  return svg("svg", { class: "plot", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${yTitle} against ${xTitle}` },
    yScale.ticks.map(([value, label]) => [
      svg("path", { class: "grid", d: `M${left} ${yScale(value)}H${right}` }),
      svg("text", { x: left - 6, y: yScale(value) + 4, "text-anchor": "end" }, label),
    ]),
    svg("path", { class: "axis", d: `M${left} ${bottom}H${right}${tickPath}` }),
    xScale.ticks.map(([value, label]) => svg("text", { x: xScale(value), y: bottom + 17, "text-anchor": "middle" }, label)),
    svg("text", { x: (left + right) / 2, y: height - 6, "text-anchor": "middle" }, xTitle),
    svg("text", { transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, yTitle),
    marks);
}

const sortDimmedFirst = (seriesList) => [...seriesList].sort((a, b) => b.isDimmed - a.isDimmed);

function createMark({ group, color, isDimmed }, ...shapes) {
  return svg("g", { class: isDimmed ? "mark dimmed" : "mark", color }, svg("title", {}, group), shapes);
}

function createLegend(seriesList) {
  const foreground = seriesList.filter((series) => !series.isDimmed);
  const dimmedCount = seriesList.length - foreground.length;
  return html("p", { class: "legend" }, foreground.map(({ group, color }) => badge({ group, colour: color })),
    dimmedCount > 0 && badge({ group: counted(dimmedCount, "other group"), colour: "var(--faint)" }));
}

/** Each series has `points` of [x, y, low, high]. If `labels` is given, x is an index into it. */
function createLineChart(seriesList, xTitle, yTitle, labels) {
  const points = seriesList.flatMap((series) => series.points);
  const xScale = labels
    ? createOrdinalScale(labels, PLOT.left, PLOT.right)
    : createLinearScale(points.map(([x]) => x), PLOT.left, PLOT.right, 7);
  const yScale = createLinearScale(points.flatMap((point) => point.slice(1)), PLOT.bottom, PLOT.top, 6);
  const foreground = seriesList.filter((series) => !series.isDimmed);
  const marks = sortDimmedFirst(seriesList).map((series) => {
    const hasMarkers = labels ? !series.isDimmed && labels.length <= 40 : series.points.length === 1;
    // A horizontal offset per series prevents overlapping error bars.
    const offset = labels && hasMarkers ? Math.min(5, 24 / labels.length) * (foreground.indexOf(series) - (foreground.length - 1) / 2) : 0;
    return createMark(series,
      svg("polyline", { points: series.points.map(([x, y]) => [xScale(x) + offset, yScale(y)]).join(" ") }),
      hasMarkers && series.points.map(([x, y, low = null, high]) => [
        low !== null && svg("path", { class: "error-bar", d: `M${xScale(x) + offset} ${yScale(low)}V${yScale(high)}` }),
        svg("circle", { cx: xScale(x) + offset, cy: yScale(y), r: 3.5 }, svg("title", {}, `${series.group}: ${figure(y)}`)),
      ]));
  });
  return [createPlot(xScale, yScale, xTitle, yTitle, marks), createLegend(seriesList)];
}

/** Each series has one `point` of [x, y]. */
function createScatterChart(seriesList, xTitle, yTitle) {
  const xScale = createLinearScale(seriesList.map(({ point }) => point[0]), PLOT.left + 10, PLOT.right - 10, 6);
  const yScale = createLinearScale(seriesList.map(({ point }) => point[1]), PLOT.bottom - 10, PLOT.top + 10, 6);
  const marks = sortDimmedFirst(seriesList).map((series) => createMark(series,
    svg("circle", { cx: xScale(series.point[0]), cy: yScale(series.point[1]), r: series.isDimmed ? 4 : 6.5 },
      svg("title", {}, `${series.group}: ${series.point.map(figure).join(", ")}`))));
  return [createPlot(xScale, yScale, xTitle, yTitle, marks), createLegend(seriesList)];
}

// A strip is a one-dimensional chart in a table cell. Its scale is in percent of the cell width.

const createStripScale = (values) => createLinearScale(values, 4, 96);

function createHorizontalLine(scale, start, end, className) {
  return svg("line", { class: className, x1: `${scale(start)}%`, x2: `${scale(end)}%`, y1: "50%", y2: "50%" });
}

function createVerticalLine(scale, value, className, margin) {
  return svg("line", { class: className, x1: `${scale(value)}%`, x2: `${scale(value)}%`, y1: `${margin}%`, y2: `${100 - margin}%` });
}

function createStrip(scale, color, title, ...shapes) {
  return svg("svg", { class: "strip", color }, svg("title", {}, title),
    scale.ticks.map(([value]) => createVerticalLine(scale, value, "grid", 0)), shapes);
}

function createStripAxis(scale) {
  return svg("svg", { class: "strip ticks" },
    scale.ticks.map(([value, label]) => svg("text", { x: `${scale(value)}%`, y: 12, "text-anchor": "middle" }, label)));
}

function createIntervalStrip(scale, color, mean, low, high) {
  return createStrip(scale, color, low === null ? "no interval" : `${figure(low)} to ${figure(high)}`,
    low !== null && createHorizontalLine(scale, low, high, "interval"),
    svg("circle", { cx: `${scale(mean)}%`, cy: "50%", r: 4.5 }));
}

function createBoxPlotStrip(scale, color, [min, lowerQuartile, median, upperQuartile, max]) {
  const quartiles = [lowerQuartile, median, upperQuartile].map(figure).join(", ");
  return createStrip(scale, color, `minimum ${figure(min)}, quartiles ${quartiles}, maximum ${figure(max)}`,
    createHorizontalLine(scale, min, max, "range"),
    createHorizontalLine(scale, lowerQuartile, upperQuartile, "box-plot"),
    createVerticalLine(scale, median, "median", 28));
}

/** Returns a function that maps `values` to heatmap intensities, from 0 (worst) to 1 (best). */
function createIntensityScale(values, isLowerBetter) {
  const [min, max] = computeExtent(values);
  return (value) => {
    const fraction = max > min ? (value - min) / (max - min) : 0.5;
    return isLowerBetter ? 1 - fraction : fraction;
  };
}

/** Each row is [heading, cells]. A cell is falsy, or has `text`, `title` and `intensity`. */
function createHeatmap(columnHeadings, rows) {
  function createCell(cell) {
    if (!cell) return html("td", {});
    const style = `background: rgb(35 84 199 / ${0.05 + 0.8 * cell.intensity}); ${cell.intensity > 0.6 ? "color: #fff" : ""}`;
    return html("td", { style, title: cell.title }, cell.text);
  }
  return html("div", { class: "scroll" }, html("table", { class: columnHeadings.length > 8 ? "heatmap compact" : "heatmap" },
    html("thead", {}, html("tr", {}, html("th", {}), columnHeadings.map((heading) => html("th", {}, heading)))),
    html("tbody", {}, rows.map(([heading, cells]) => html("tr", {}, html("th", {}, heading), cells.map(createCell))))));
}
