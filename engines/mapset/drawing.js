"use strict";

const DIAGRAM_WIDTH = 1000;
const MAX_LABELED_ARGUMENTS = 50; // with more arguments than this, there is no room for their numbers
const MAX_HISTORY_ROWS = 8;

const decodeDeltas = (deltas, sum = 0) => deltas.map((delta) => (sum += delta));

/** Format sorted `numbers` as a set, such as "{1–4, 7}". */
function formatSet(numbers) {
  const runs = [];
  for (const number of numbers) {
    if (runs.at(-1)?.[1] === number - 1) runs.at(-1)[1] = number;
    else runs.push([number, number]);
  }
  return `{${runs.map(([a, b]) => (a === b ? a : `${a}${b === a + 1 ? ", " : "–"}${b}`)).join(", ")}}`;
}

function drawing(stage, { frames, params: { n }, seats, go }) {
  const rounds = [];
  frames.forEach((frame, index) => {
    if (frame.mapping) rounds.push({ ...frame, firstFrame: index, cost: 0 });
    else if (!Array.isArray(frame)) Object.assign(rounds.at(-1), frame);
  });
  const allArguments = Array.from({ length: n }, (_, index) => index + 1);
  const cellSpacing = Math.min(DIAGRAM_WIDTH / n, 70);
  const getX = (number) => DIAGRAM_WIDTH / 2 + cellSpacing * (number - 0.5 - n / 2);

  const maxCost = rounds.reduce((max, { cost }) => (cost < 10 * n ? Math.max(max, cost) : max), 1);
  const heading = html("h3", {});
  const diagram = svg("svg", { class: "mapping", viewBox: `-90 0 ${DIAGRAM_WIDTH + 100} 190` });
  const history = html("tbody", {});
  const series = svg("svg", { class: "series", viewBox: `0 0 ${rounds.length} 1`, preserveAspectRatio: "none" });
  const titles = ["Query", "Arguments", "Answer"].map((title) => html("th", {}, title));
  stage.append(html("div", { class: "rounds" },
    html("div", { class: "card" }, heading, diagram),
    html("div", { class: "card" }, html("table", { class: "queries" }, html("thead", {}, html("tr", {}, titles)), history)),
    html("div", { class: "card" },
      html("h3", {}, "Cost of each round ",
        html("span", { class: "muted" }, `From 0 to ${maxCost}; a red round failed and cost ${10 * n}. Click one to go there.`)),
      series)));

  const bars = rounds.map(({ cost, firstFrame }, number) => {
    const height = Math.min(1, Math.max(cost / maxCost, 0.03));
    return svg("g", { class: cost === 10 * n ? "failed" : "", onclick: () => go(firstFrame) },
      svg("title", {}, `round ${number} cost ${cost}`),
      svg("rect", { class: "column", x: number, width: 1, height: 1 }),
      svg("rect", { x: number + 0.1, y: 1 - height, width: 0.8, height }));
  });
  fill(series, bars);

  function createCells(y, numbers, className) {
    if (n > MAX_LABELED_ARGUMENTS) {
      const d = numbers.map((number) => `M${getX(number)} ${y - 10}v20`).join("");
      return svg("path", { class: `cells ${className}`, d, "stroke-width": Math.max(1, cellSpacing * 0.85) });
    }
    const size = Math.min(cellSpacing - 2, 30);
    return numbers.map((number) => svg("g", { class: `cell ${className}`, transform: `translate(${getX(number)} ${y})` },
      svg("rect", { x: -size / 2, y: -13, width: size, height: 26, rx: 5 }), svg("text", {}, number)));
  }

  function createArrows(mapping, numbers, className) {
    const d = numbers.map((from) =>
      `M${getX(from)} 34C${getX(from)} 95 ${getX(mapping[from - 1])} 95 ${getX(mapping[from - 1])} 156`);
    return svg("path", { class: `arrows ${className}`, d: d.join(""), "stroke-width": Math.min(1.8, Math.max(0.25, 60 / numbers.length)) });
  }

  const getImage = (mapping, numbers) => [...new Set(numbers.map((from) => mapping[from - 1]))].sort((a, b) => a - b);

  function createHistoryRow(round, index, current) {
    const query = decodeDeltas(frames[index]);
    const createCell = (numbers) => html("td", { title: formatSet(numbers) }, html("code", {}, formatSet(numbers)));
    return html("tr", { class: current ? "current" : "", onclick: () => go(index) },
      html("td", { class: "muted" }, index - round.firstFrame), createCell(query), createCell(getImage(round.mapping, query)));
  }

  /** Return the highlighted arguments, CSS class, heading and caption of frame `index`. */
  function describeFrame(round, index) {
    const { mapping, guess, cost } = round;
    const frame = frames[index];
    if (Array.isArray(frame)) {
      const query = decodeDeltas(frame);
      const sizes = `${counted(query.length, "argument")} and gets ${counted(getImage(mapping, query).length, "value")}`;
      return [query, "asked", [badge(seats[0]), ` asks about ${sizes}`], `query ${index - round.firstFrame}`];
    }
    if (frame.mapping) {
      const description = round.is_default ? " gave no legal mapping, so a random one is played, with" : " hides a mapping with";
      return [allArguments, "hidden", [badge(seats[1]),
        `${description} ${counted(getImage(mapping, allArguments).length, "different value")}`], "the mapping"];
    }
    const wrong = allArguments.filter((from) => guess?.[from - 1] !== mapping[from - 1]);
    if (!wrong.length) return [allArguments, "correct", [badge(seats[0]), ` guesses correctly: the round costs ${cost}`], "a correct guess"];
    const description = guess ? ` guesses ${counted(wrong.length, "value")} wrong (dashed)` : " makes no legal guess";
    return [wrong, "wrong", [badge(seats[0]), `${description}: the round costs ${cost}`], guess ? "a wrong guess" : "no guess"];
  }

  return (index) => {
    const number = rounds.findLastIndex(({ firstFrame }) => firstFrame <= index);
    const round = rounds[number];
    const [highlighted, className, headingContent, caption] = describeFrame(round, index);
    fill(heading, headingContent);
    fill(diagram,
      svg("text", { x: -88, y: 24 }, "arguments"), svg("text", { x: -88, y: 99 }, "hidden mapping"), svg("text", { x: -88, y: 174 }, "values"),
      createArrows(round.mapping, allArguments, ""), createArrows(round.mapping, highlighted, className),
      className === "wrong" && round.guess && createArrows(round.guess, highlighted, "guessed"),
      createCells(20, allArguments, ""), createCells(20, highlighted, className),
        createCells(170, allArguments, ""), createCells(170, getImage(round.mapping, highlighted), className));

    const rows = [];
    for (let frameIndex = index; frameIndex > round.firstFrame && rows.length < MAX_HISTORY_ROWS; frameIndex--) {
      if (Array.isArray(frames[frameIndex])) rows.push(createHistoryRow(round, frameIndex, frameIndex === index));
    }
    fill(history, rows.length ? rows : html("tr", {}, html("td", { class: "muted", colspan: 3 }, "No query in this round so far.")));
    series.querySelector(".current")?.classList.remove("current");
    bars[number].classList.add("current");
    return `Round ${number} (${number + 1} of ${rounds.length}): ${caption}`;
  };
}
