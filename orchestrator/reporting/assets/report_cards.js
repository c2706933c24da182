"use strict";

// The report's tables and charts, one function per card.
//
// To add a chart, write a function that takes a `view` and returns `createCard(...)`, an array of
// cards or null, and add it to one of these two lists. charts.js has the chart types, and
// chart_data.py computes the data. A view has:
//
//   leaderboard                 the standings of one role and the selected metric
//   configuration               the selected configuration (CONFIGURATION_CARDS only)
//   tournament                  the data of the whole tournament
//   colors                      a Map from group to CSS color
//   highlightedGroup            a group name, or ""
//   selectConfiguration(index)  changes the selected configuration

const OVERALL_CARDS = [createOverallStandingsCard, createRankHeatmapCard];
const CONFIGURATION_CARDS = [createStandingsCard, createPairRecordCard, createAxisCards, createGameChartCards, createPairHeatmapCard];

const MAX_COLORED_GROUPS = 8; // a chart with more groups dims all but the first LEADER_COUNT
const LEADER_COUNT = 5;

function createCard(title, note, body, className = "") {
  return html("div", { class: `card ${className}` }, html("h3", {}, title), html("p", { class: "muted" }, note), body);
}

const findLeaderboard = (leaderboards, { role, metric }) =>
  leaderboards.find((leaderboard) => leaderboard.role === role && leaderboard.metric === metric);
const formatTitle = (title, tournament, role) => (tournament.has_multiple_roles ? `${title}: ${role}` : title);
const describeDirection = (leaderboard) => (leaderboard.is_lower_better ? "Lower is better." : "Higher is better.");
const createGroupBadge = ({ colors }, group) => badge({ group, colour: colors.get(group) });
const listGroups = (leaderboard) => leaderboard.rows.map(({ group }) => group);

/** Converts [group, fields] pairs to chart series, in leaderboard order. */
function buildSeries({ leaderboard, colors, highlightedGroup }, entries) {
  const groups = listGroups(leaderboard);
  return [...entries].sort(([a], [b]) => groups.indexOf(a) - groups.indexOf(b)).map(([group, fields], index) => {
    const isDimmed = highlightedGroup && groups.includes(highlightedGroup)
      ? group !== highlightedGroup
      : entries.length > MAX_COLORED_GROUPS && index >= LEADER_COUNT;
    return { group, color: colors.get(group), ...fields, isDimmed };
  });
}

function createStandingsTable(view, meanHeading) {
  const { leaderboard: { rows, absences, note }, colors, highlightedGroup } = view;
  const meanScale = createStripScale(rows.flatMap((row) => [row.mean, row.ci_low, row.ci_high]));
  const boxPlotScale = rows[0].box_plot && createStripScale(rows.flatMap((row) => row.box_plot));
  const createNumberCell = (content, className = "") => html("td", { class: `number ${className}` }, content);
  const createHeading = (content, className = "") => html("th", { class: className }, content);
  const formatRange = (first, last) => (first === last ? first : `${first}–${last}`);
  const rankedRows = rows.map((row) => html("tr", { class: row.group === highlightedGroup ? "highlighted" : "" },
    createNumberCell(row.rank ?? "–", "rank"),
    html("td", {}, createGroupBadge(view, row.group), row.note !== note && row.note && html("p", { class: "muted note" }, row.note)),
    html("td", { class: "muted" }, row.rank_best === null ? "–" : formatRange(row.rank_best, row.rank_worst)),
    createNumberCell([
      html("b", {}, figure(row.mean)),
      row.ci_low !== null && html("span", { class: "muted" }, ` ± ${formatWithPrecisionOf(row.ci_high - row.mean, row.mean)}`),
    ]),
    html("td", { class: "strip-cell" }, createIntervalStrip(meanScale, colors.get(row.group), row.mean, row.ci_low, row.ci_high)),
    boxPlotScale && html("td", { class: "strip-cell" }, createBoxPlotStrip(boxPlotScale, colors.get(row.group), row.box_plot)),
    createNumberCell(row.games.toLocaleString("en")),
    createNumberCell(row.faults.toLocaleString("en"), row.faults ? "fault" : "none")));
  const absentRows = absences.map(([group, reason]) => html("tr", { class: "absent" },
    createNumberCell("–", "rank"),
    html("td", {}, badge({ group, colour: "var(--faint)" })),
    html("td", { class: "muted", colspan: boxPlotScale ? 6 : 5 }, reason)));
  return html("table", { class: rows.length > 12 ? "standings long" : "standings" },
    html("thead", {}, html("tr", {},
      createHeading("Rank", "number"), createHeading("Group"), createHeading("Rank range"), createHeading(meanHeading, "number"),
      createHeading(["Mean with its 95% interval", createStripAxis(meanScale)], "strip-cell"),
      boxPlotScale && createHeading(["Single deals: range and quartiles", createStripAxis(boxPlotScale)], "strip-cell"),
      createHeading("Games", "number"), createHeading("Faults", "number"))),
    html("tbody", {}, rankedRows, absentRows));
}

function createOverallStandingsCard(view) {
  const { leaderboard, tournament } = view;
  const note = `All configurations on one scale, where 0 is the average group. ${describeDirection(leaderboard)} ${leaderboard.note}`;
  return createCard(formatTitle("Overall standings", tournament, leaderboard.role), note, createStandingsTable(view, "Standard score"), "wide");
}

function createRankHeatmapCard(view) {
  const { leaderboard, tournament, selectConfiguration } = view;
  if (leaderboard.rows.every((row) => row.rank === null)) return null;
  const groups = listGroups(leaderboard);
  const intensityScale = createIntensityScale([1, groups.length], true);
  const buildCell = (row) => row?.rank && {
    text: [html("b", {}, row.rank), groups.length <= MAX_COLORED_GROUPS && ` (${figure(row.mean)})`],
    title: `${row.group}: mean ${figure(row.mean)}`,
    intensity: intensityScale(row.rank),
  };
  const heatmapRows = tournament.configurations.map(({ name, leaderboards }, index) => {
    const rowsByGroup = new Map(findLeaderboard(leaderboards, leaderboard)?.rows.map((row) => [row.group, row]));
    const link = html("button", { class: "link", onclick: () => selectConfiguration(index) }, name);
    return [link, groups.map((group) => buildCell(rowsByGroup.get(group)))];
  });
  return createCard(
    formatTitle("Rank in each configuration", tournament, leaderboard.role),
    `Each group's rank by mean ${leaderboard.metric}. Click a configuration for its details.`,
    createHeatmap(groups.map((group) => createGroupBadge(view, group)), heatmapRows), "wide");
}

function createStandingsCard(view) {
  const { leaderboard, tournament, configuration: { deal_count: dealCount, repeats } } = view;
  const deals = dealCount < repeats ? `${dealCount} of ${counted(repeats, "deal")}` : counted(dealCount, "deal");
  const intervalNote = leaderboard.rows[0].ci_low === null ? ", too few for intervals" : "";
  return createCard(
    formatTitle("Standings", tournament, leaderboard.role),
    `Over ${deals}${intervalNote}. ${describeDirection(leaderboard)} ${leaderboard.note}`,
    createStandingsTable(view, `Mean ${leaderboard.metric}`), "wide");
}

function createAxisCards(view) {
  return view.configuration.axes.map((_, axisIndex) => createAxisCard(view, axisIndex));
}

/** Plots the metric against one axis, with the other axes fixed if possible and otherwise averaged. */
function createAxisCard(view, axisIndex) {
  const { leaderboard, tournament, configuration } = view;
  const getAxisValue = ({ axes }) => axes[axisIndex][1];
  const formatOtherAxes = ({ axes }) => axes.filter((_, index) => index !== axisIndex).map((pair) => pair.join("=")).join(" ");
  const fixedAxes = formatOtherAxes(configuration);
  const withResults = tournament.configurations.filter(({ leaderboards }) => findLeaderboard(leaderboards, leaderboard));
  const slice = withResults.filter((candidate) => formatOtherAxes(candidate) === fixedAxes);
  const plotted = slice.length > 1 ? slice : withResults;
  const labels = [...new Set(plotted.map(getAxisValue))];
  if (labels.length < 2) return null;
  if (labels.every((label) => Number.isFinite(+label))) labels.sort((a, b) => a - b);
  const rowsByLabel = labels.map((label) => plotted
    .filter((candidate) => getAxisValue(candidate) === label)
    .flatMap(({ leaderboards }) => findLeaderboard(leaderboards, leaderboard).rows));
  const computePoints = (group) => rowsByLabel.flatMap((rows, index) => {
    const groupRows = rows.filter((row) => row.group === group);
    if (groupRows.length === 1) return [[index, groupRows[0].mean, groupRows[0].ci_low, groupRows[0].ci_high]];
    return groupRows.length ? [[index, groupRows.reduce((sum, row) => sum + row.mean, 0) / groupRows.length]] : [];
  });
  const axisName = configuration.axes[axisIndex][0];
  const intervalNote = rowsByLabel.flat().some((row) => row.ci_low !== null) ? "Bars are 95% intervals." : "";
  const note = plotted === slice
    ? (fixedAxes && `At ${fixedAxes}. `) + intervalNote
    : "Means over all configurations, in which other parameters also vary.";
  const seriesList = buildSeries(view, listGroups(leaderboard).map((group) => [group, { points: computePoints(group) }]));
  return createCard(
    formatTitle(`Mean ${leaderboard.metric} against ${axisName}`, tournament, leaderboard.role), note,
    createLineChart(seriesList, axisName, leaderboard.metric, labels));
}

/** Creates a card for each `Scatter` and `Curve` that the game declares. */
function createGameChartCards(view) {
  const { leaderboard: { role }, tournament, configuration } = view;
  return configuration.game_charts.filter((chart) => chart.role === role).map((chart) => {
    const title = formatTitle(chart.title, tournament, role);
    return chart.points ? createScatterCard(view, title, chart) : createCurveCard(view, title, chart);
  });
}

function createScatterCard(view, title, chart) {
  const seriesList = buildSeries(view, chart.points.map(([group, point]) => [group, { point }]));
  return createCard(title, "Each group's means.", createScatterChart(seriesList, chart.x, chart.y));
}

function createCurveCard(view, title, chart) {
  const zipPoints = ([xValues, yValues]) => xValues.map((x, index) => [x, yValues[index]]).filter(([, y]) => y !== null);
  let seriesList = buildSeries(view, chart.curves.map(([group, curve]) => [group, { points: zipPoints(curve) }]));
  if (seriesList.length > 1 && seriesList.every(({ points }) => `${points}` === `${seriesList[0].points}`)) {
    seriesList = [{ ...seriesList[0], group: "all groups (identical)", color: "var(--ink)", isDimmed: false }];
  }
  return createCard(title, `Raw means from ${counted(chart.game_count, "game")}.`, createLineChart(seriesList, chart.x, chart.y));
}

function createPairHeatmapCard(view) {
  const { leaderboard, tournament } = view;
  const matrix = leaderboard.pair_matrix;
  if (!matrix) return null;
  const meansByGroup = new Map(matrix.rows);
  const intensityScale = createIntensityScale([...meansByGroup.values()].flat(), leaderboard.is_lower_better);
  const groups = listGroups(leaderboard);
  const columns = [...matrix.columns].sort((a, b) => groups.indexOf(a) - groups.indexOf(b));
  function buildCell(group, otherGroup) {
    const mean = meansByGroup.get(group)[matrix.columns.indexOf(otherGroup)];
    return mean !== null && {
      text: columns.length <= 20 ? figure(mean) : "",
      title: `${group} with ${otherGroup}: ${figure(mean)}`,
      intensity: intensityScale(mean),
    };
  }
  const heatmap = createHeatmap(
    columns.map((group) => createGroupBadge(view, group)),
    groups.map((group) => [createGroupBadge(view, group), columns.map((otherGroup) => buildCell(group, otherGroup))]));
  const relation = tournament.has_multiple_roles ? "against" : "in games with";
  return createCard(
    formatTitle("Pairwise means", tournament, leaderboard.role),
    `The row's mean ${leaderboard.metric} ${relation} the column's group. Darker is better for the row.`,
    heatmap, columns.length > 4 ? "wide" : "");
}

function createPairRecordCard(view) {
  const { leaderboard, tournament } = view;
  const matrix = leaderboard.pair_records;
  if (!matrix) return null;
  const recordsByGroup = new Map(matrix.rows);
  const groups = listGroups(leaderboard);
  const columns = [...new Set([...groups, ...matrix.columns])].filter((group) => matrix.columns.includes(group));
  function buildCell(group, opponent) {
    const record = recordsByGroup.get(group)[matrix.columns.indexOf(opponent)];
    if (!record) return null;
    const [wins, draws, losses] = record;
    return {
      text: record.join("–"),
      title: `${group} against ${opponent}: won ${wins}, drew ${draws}, lost ${losses}`,
      intensity: (wins + draws / 2) / (wins + draws + losses),
    };
  }
  const heatmap = createHeatmap(
    columns.map((group) => createGroupBadge(view, group)),
    groups.map((group) => [createGroupBadge(view, group), columns.map((opponent) => buildCell(group, opponent))]));
  return createCard(
    formatTitle("Wins, draws and losses", tournament, leaderboard.role),
    "The row's wins–draws–losses against the column's group. The better score wins. Darker is better for the row.",
    heatmap, columns.length > 4 ? "wide" : "");
}
