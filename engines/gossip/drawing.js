"use strict";

const TABLE_CENTERS = [3, 4, 3].flatMap((count, row) =>
  Array.from({ length: count }, (_, column) => [500 + 250 * (column - (count - 1) / 2), 116 + 206 * row]),
);
const CHAIR_RADIUS = 76; // from a table's center to its chairs
const ACTION_LABELS = {
  l: "listens to the left",
  r: "listens to the right",
  m: "asks to move",
  i: "gave an illegal reply",
  o: "is out of the game",
};

/** Return [x, y] of `chair`, offset by `shift` chairs. From above, a guest's right is counterclockwise. */
function getChairPosition(chair, radius = CHAIR_RADIUS, shift = 0) {
  const [x, y] = TABLE_CENTERS[Math.floor(chair / 10)];
  const angle = ((chair % 10) + shift) * (Math.PI / 5);
  return [x - radius * Math.sin(angle), y - radius * Math.cos(angle)];
}

/** Compute the seating and scores of each frame, and when and from whom each guest learned each item. */
function buildFrameStates([{ items, chairs }, ...turns]) {
  let seating = Uint8Array.from(items, (_, guest) => chairs.indexOf(guest));
  let scores = new Uint32Array(items.length);
  const learned = items.map((item) => new Map([[item, { frame: 0, from: null }]]));
  const states = [{ seating, scores }];
  for (const { actions, nods, moved } of turns) {
    scores = scores.slice();
    for (const [talker, listener] of nods) {
      const item = Math.abs(actions[talker]);
      scores[talker] += item;
      learned[listener].set(item, { frame: states.length, from: talker });
    }
    states.push({ seating, scores }); // talk resolves before anyone moves
    seating = seating.slice();
    for (const [guest, chair] of moved) seating[guest] = chair;
  }
  return { states, learned };
}

function createItemBubble([x, y], item, className) {
  return svg("g", { class: `bubble ${className}`, transform: `translate(${x} ${y})` },
    svg("rect", { x: -11, y: -8, width: 22, height: 16, rx: 5 }), svg("text", {}, item));
}

/** Create an arc beside `chair`, on the `side` that its guest listens to. */
function createListenArc(chair, side) {
  const [x, y] = getChairPosition(chair);
  const rotation = -36 * (chair % 10) + (side === "r" ? 180 : 0);
  return svg("path", { class: "listen-arc", d: "M13 -11A17 17 0 0 1 13 11",
    transform: `translate(${x} ${y}) rotate(${rotation})` });
}

function createFeedbackArrow(from, to, className) {
  const steps = ((to - from + 15) % 10) - 5;
  const controlPoint = getChairPosition(from, 42 - 8 * Math.abs(steps), steps / 2);
  return svg("path", { class: className,
    d: `M${getChairPosition(from, CHAIR_RADIUS - 14)}Q${controlPoint} ${getChairPosition(to, CHAIR_RADIUS - 17)}` });
}

function createMoveArrow(from, to) {
  const [[x1, y1], [x2, y2]] = [getChairPosition(from), getChairPosition(to)];
  const scale = 1 - 14 / Math.hypot(x2 - x1, y2 - y1);
  return svg("path", { class: "move", d: `M${x1} ${y1}l${(x2 - x1) * scale} ${(y2 - y1) * scale}` });
}

function createGossipLegend() {
  const createLine = (className) => svg("path", { class: className, d: "M2 10H32" });
  const createSampleGuest = () => svg("circle", { class: "sample", cx: 16, cy: 10, r: 7 });
  const entries = [
    [createItemBubble([18, 10], 57, ""), "talks of item 57, to that side"],
    [[createSampleGuest(), svg("path", { class: "listen-arc", d: "M24 3A11 11 0 0 1 24 17" })], "listens to that side"],
    [createLine("nod"), "nod: the item was new"],
    [createLine("shake"), "shake: it was known"],
    [createLine("move"), "moves to another chair"],
  ];
  return html("ul", { class: "legend" },
    entries.map(([mark, text]) => html("li", {}, svg("svg", { width: 38, height: 20 }, mark), text)));
}

function createFloorPlan() {
  const createArrowhead = (id) =>
    svg("marker", { id, viewBox: "0 0 8 8", refX: 5, refY: 4, markerWidth: 8, markerHeight: 8, markerUnits: "userSpaceOnUse", orient: "auto" },
    svg("path", { d: "M0 0 8 4 0 8z" }));
  return [
    svg("defs", {}, ["nod-head", "shake-head", "move-head"].map(createArrowhead)),
    TABLE_CENTERS.map(([x, y], table) => [
      svg("circle", { class: "table", cx: x, cy: y, r: CHAIR_RADIUS - 17 }),
      svg("text", { class: "table-name", x, y }, table),
    ]),
    Array.from({ length: 100 }, (_, chair) => {
      const [cx, cy] = getChairPosition(chair);
      return svg("circle", { class: "chair", cx, cy, r: 11 });
    }),
  ];
}

function drawing(stage, { frames, seats, go }) {
  const { states, learned } = buildFrameStates(frames);
  const turnCount = frames.length - 1;
  const knowsItem = (guest, item, frame) => learned[guest].get(item)?.frame <= frame;

  const createOptionGroup = (label, labels) =>
    html("optgroup", { label }, labels.map(([value, text]) => html("option", { value }, text)));
  const followSelect = html("select", { id: "follow", onchange: () => go() },
    html("option", { value: "" }, "everyone"),
    createOptionGroup("An item", seats.map((_, rank) => [`item ${90 - rank}`, `item ${90 - rank}`])),
    createOptionGroup("A guest", seats.map(({ group }, guest) => [`guest ${guest}`, `guest ${guest} (${group})`])));
  function toggleFollowed(value) {
    followSelect.value = followSelect.value === value ? "" : value;
    go();
  }

  const guests = seats.map(({ group, colour }, guest) =>
    svg("g", { class: "guest", color: colour, onclick: () => toggleFollowed(`guest ${guest}`) },
      svg("title", {}, `guest ${guest} (${group})`), svg("circle", { r: 13 }), svg("text", {}, guest)));
  const marks = svg("g", {});
  const [details, scoreboard] = [html("div", { id: "about" }), html("tbody", {})];
  stage.append(html("div", { class: "reception" },
    svg("svg", { class: "card room", viewBox: "0 0 1000 644" }, createFloorPlan(), marks, guests),
    html("aside", { class: "card" },
      html("section", {}, html("label", {}, html("h3", {}, "Follow"), followSelect), details),
      html("section", {}, html("h3", {}, "Score per seat so far"), html("table", {}, scoreboard)),
      html("section", {}, createGossipLegend()))));

  /** Create a sparkline of `getValue` over all frames, with a marker at `frame`. */
  function createSparkline(getValue, maxValue, frame) {
    const getPoint = (index) => [4 + (232 * index) / turnCount, 60 - (56 * getValue(index)) / maxValue];
    const stride = Math.ceil(turnCount / 240);
    const sampled = Array.from({ length: Math.ceil(turnCount / stride) + 1 }, (_, index) => Math.min(turnCount, index * stride));
    const [cx, cy] = getPoint(frame);
    return svg("svg", { class: "sparkline", viewBox: "0 0 240 64" },
      svg("path", { d: `M4 60L${sampled.map(getPoint).join("L")}V60z` }), svg("circle", { cx, cy, r: 3.5 }));
  }

  const groupScores = states.map(({ scores }) => 45.5 + scores.reduce((sum, score) => sum + score) / 90);
  function describeRoom(frame) {
    return [
      html("p", {}, "Group score ", html("b", {}, figure(groupScores[frame])), " of 4,095"),
      createSparkline((index) => groupScores[index], groupScores[turnCount], frame),
      html("p", { class: "muted" }, "Click a guest or an item to follow it."),
    ];
  }

  function describeItem(item, frame) {
    const learnedFrames = learned.map((items) => items.get(item)?.frame ?? Infinity);
    const countKnowingGuests = (index) => learnedFrames.filter((learnedFrame) => learnedFrame <= index).length;
    return [
      html("p", {}, html("b", {}, countKnowingGuests(frame)),
        ` of 90 guests know item ${item}, which guest ${learnedFrames.indexOf(0)} brought.`),
      createSparkline(countKnowingGuests, 90, frame),
    ];
  }

  function describeGuest(guest, frame) {
    const action = frames[frame].actions?.[guest];
    const description = frame === 0 ? "arrives"
      : (ACTION_LABELS[action] ?? `tells item ${Math.abs(action)} to the ${action < 0 ? "left" : "right"}`);
    const known = [...learned[guest]].filter(([item]) => knowsItem(guest, item, frame)).sort(([a], [b]) => b - a);
    const newItem = known.find(([, source]) => frame > 0 && source.frame === frame);
    return [
      html("p", {}, `Guest ${guest} ${description}`,
        newItem && ` and learns item ${newItem[0]} from guest ${newItem[1].from}`, "."),
      html("p", {}, "Score ", html("b", {}, states[frame].scores[guest]), `. Knows ${counted(known.length, "item")}:`),
      html("p", { class: "muted" }, known.map(([item]) => item).join(" ")),
    ];
  }

  function createScoreRows(scores) {
    const byGroup = new Map();
    seats.forEach((seat, guest) => {
      if (!byGroup.has(seat.group)) byGroup.set(seat.group, { seat, sum: 0, size: 0 });
      byGroup.get(seat.group).sum += scores[guest];
      byGroup.get(seat.group).size += 1;
    });
    return [...byGroup.values()].sort((a, b) => b.sum / b.size - a.sum / a.size).map(({ seat, sum, size }) =>
      html("tr", {}, html("td", {}, badge(seat)), html("td", { class: "number" }, figure(sum / size))));
  }

  return (frame) => {
    const { seating, scores } = states[frame];
    const { actions = [], nods = [], shakes = [], moved = [] } = frames[frame];
    const [followedType, number] = followSelect.value.split(" ");
    const [item, followedGuest] = [followedType === "item" ? +number : null, followedType === "guest" ? +number : null];
    const isFollowedTalk = ([talker, listener]) =>
      !followedType || Math.abs(actions[talker]) === item || talker === followedGuest || listener === followedGuest;
    const relatedGuests = new Set([followedGuest, ...[...nods, ...shakes].filter(isFollowedTalk).flat()]);
    const isEmphasized = (guest) => !followedType || (item ? knowsItem(guest, item, frame) : relatedGuests.has(guest));

    guests.forEach((node, guest) => {
      const [x, y] = getChairPosition(seating[guest]);
      node.style.transform = `translate(${x}px, ${y}px)`;
      node.classList.toggle("dim", !isEmphasized(guest));
      node.classList.toggle("highlighted", guest === followedGuest || learned[guest].get(item)?.frame === frame);
      node.classList.toggle("faulty", actions[guest] === "i" || actions[guest] === "o");
    });

    const createTalkBubble = (guest, value, shift) => {
      const node = createItemBubble(getChairPosition(seating[guest], CHAIR_RADIUS + 25, shift), value,
        value === item ? "followed" : isEmphasized(guest) && !item ? "" : "dim");
      node.onclick = () => toggleFollowed(`item ${value}`);
      return node;
    };
    fill(marks,
      moved.filter(([guest]) => (followedGuest === null ? isEmphasized(guest) : guest === followedGuest)).map(([guest, chair]) => createMoveArrow(seating[guest], chair)),
      shakes.filter(isFollowedTalk).map(([from, to]) => createFeedbackArrow(seating[from], seating[to], "shake")),
      nods.filter(isFollowedTalk).map(([from, to]) => createFeedbackArrow(seating[from], seating[to], "nod")),
      frame === 0 && frames[0].items.map((value, guest) => createTalkBubble(guest, value, 0)),
      actions.map((action, guest) => {
        if (typeof action === "number") return createTalkBubble(guest, Math.abs(action), Math.sign(action) * 0.22);
        return "lr".includes(action) && isEmphasized(guest) && createListenArc(seating[guest], action);
      }));
    fill(details, item ? describeItem(item, frame) : followedType ? describeGuest(followedGuest, frame) : describeRoom(frame));
    fill(scoreboard, createScoreRows(scores));

    if (frame === 0) return "The guests arrive, each with one item of gossip";
    const faultCount = actions.filter((action) => action === "i" || action === "o").length;
    const counts = [counted(nods.length, "nod"), counted(shakes.length, "shake"), counted(moved.length, "move")];
    if (faultCount) counts.push(`${counted(faultCount, "guest")} without a legal reply (hollow)`);
    return `Turn ${frame - 1} (${frame} of ${turnCount}): ${counts.join(", ")}`;
  };
}
