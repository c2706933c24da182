"use strict";

/** Draws the frames of default_frames.py as a transcript, for a game without a drawing.js. */
function drawing(stage, { frames, seats }) {
  const MAX_ROWS = 12; // earlier steps are shown while the table has at most this many rows
  const body = html("tbody", {});
  const headings = ["Step", "Seat", "Request", "Reply"].map((heading) => html("th", {}, heading));
  const table = html("table", { class: "transcript" }, html("thead", {}, html("tr", {}, headings)), body);
  stage.append(html("div", { class: "card transcript-card" }, table));

  /** Removes the quotes around identifiers in `json`, and adds a space after each separator. */
  const formatJson = (json) =>
    json.replace(/"(?:[^"\\]|\\.)*"|[,:]/g, (token) => {
      if (token.length === 1) return `${token} `;
      return /^"(?!(true|false|null)")[a-z]\w*"$/i.test(token) ? token.slice(1, -1) : token;
    });

  /** A string with line breaks, such as a board, keeps its layout. */
  function renderField([name, json]) {
    const label = html("span", { class: "muted" }, name, " ");
    if (json.includes("\\n") && /^"(?:[^"\\\0-\x1f]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*"$/.test(json)) {
      return html("code", {}, label, html("pre", {}, JSON.parse(json).trimEnd()));
    }
    return html("code", { class: "value" }, label, formatJson(json));
  }
  const renderFields = (fields) => fields.map(renderField);

  function renderStep(stepIndex, isCurrent) {
    return frames[stepIndex].map(([seat, requestType, request, reply], rowIndex) => html(
      "tr",
      { class: isCurrent ? "current" : "earlier" },
      html("td", { class: "muted" }, rowIndex === 0 && stepIndex),
      html("td", {}, badge(seats[seat]), html("span", { class: "muted" }, ` ${seats[seat].role} ${seat}`)),
      html("td", {}, html("b", {}, requestType), renderFields(request)),
      html("td", {}, typeof reply === "string" ? html("span", { class: "bad" }, reply) : renderFields(reply)),
    ));
  }

  return (frameIndex) => {
    const rows = renderStep(frameIndex, true);
    for (let index = frameIndex - 1; index >= 0 && rows.length + frames[index].length <= MAX_ROWS; index--) {
      rows.unshift(...renderStep(index, false));
    }
    fill(body, rows);
    body.querySelector(".current")?.scrollIntoView({ block: "nearest" });
    return `Step ${frameIndex} of ${frames.length - 1}`;
  };
}
