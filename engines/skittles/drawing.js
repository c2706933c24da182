"use strict";

const SKITTLE_PALETTE = ["#dc3545", "#ee7d16", "#c9a200", "#3c9f40", "#8347c9", "#2580d8", "#dd5aa6", "#149c96"];
const getSkittleCssColor = (color) => SKITTLE_PALETTE[color] ?? `hsl(${(color * 137.5) % 360} 50% ${30 + 9 * (color % 3)}%)`;
const formatSigned = (value) => (value > 0 ? "+" : "") + figure(value);

function createSkittleBadge(color, count) {
  const style = `background: ${getSkittleCssColor(color)}`;
  return html("span", { class: "skittle-badge", style, title: `${count} of color ${color}` }, count);
}

const createSkittleBadges = (counts) => counts.map((count, color) => count > 0 && createSkittleBadge(color, count));

/** Create a bar per color of `hand`, above its taste. `mouthful` is drawn as an outline. */
function createHandChart(hand, tastes, mouthful, maxCount) {
  const getHeightStyle = (count) => `height: calc(var(--max-bar-height) * ${count / maxCount})`;
  return html("div", { class: "packet" }, hand.map((count, color) => {
    const taste = tastes[color];
    const tint = `rgb(${taste < 0 ? "194 57 52" : "18 128 92"} / ${0.4 * Math.abs(taste)})`;
    const title = `color ${color}: holds ${count}, taste ${taste.toFixed(3)}`;
    return html("div", { style: `--skittle-color: ${getSkittleCssColor(color)}`, title },
      html("span", { class: "count-label" }, count || ""),
      mouthful?.[0] === color && html("span", { class: "eaten", style: getHeightStyle(mouthful[1]) }),
      html("span", { class: "count-bar", style: getHeightStyle(count) }),
      html("span", { class: "taste", style: `background: ${tint}` }, (Math.round(10 * taste) / 10).toFixed(1)));
  }));
}

function drawing(stage, { frames, seats }) {
  const { tastes } = frames[0];
  const roundCount = frames.length - 1;
  const findMaximum = (getValues) => frames.reduce((max, frame) => getValues(frame).reduce((a, b) => Math.max(a, b), max), 1);
  const maxCount = findMaximum(({ hands }) => hands.flat());
  const maxEnjoyment = findMaximum(({ enjoyment }) => enjoyment.map(Math.abs));

  const body = html("tbody", {});
  const titles = ["Friend", "Packet after the round, and taste for each color", "Mouthful", "Offer and trades", "Enjoyment"];
  stage.append(html("div", { class: "card" }, html("table", { class: "friends", style: `--friends: ${seats.length}` },
    html("thead", {}, html("tr", {}, titles.map((title) => html("th", {}, title)))), body)));

  const createSeatLabel = (seat) => [badge(seats[seat]), html("span", { class: "muted" }, ` #${seat}`)];

  function describeTrades(seat, offers) {
    const seatOffer = offers.find((offer) => offer.by === seat);
    const acceptedOffer = offers.find((offer) => offer.taken_by === seat);
    const isTaken = seatOffer && seatOffer.taken_by !== null;
    return [
      seatOffer && html("p", { class: isTaken ? "" : "untaken" },
        "offers ", createSkittleBadges(seatOffer.give), " for ", createSkittleBadges(seatOffer.want), " ",
        isTaken ? html("b", { class: "good" }, `taken by #${seatOffer.taken_by}`) : seatOffer.withdrawn ? "withdrawn" : "no taker"),
      acceptedOffer && html("p", {}, html("b", { class: "good" }, "gets "),
        createSkittleBadges(acceptedOffer.give), html("b", { class: "good" }, ` from #${acceptedOffer.by}`)),
    ];
  }

  function createSeatRow({ hands, ate, offers, enjoyment, faults }, seat) {
    const [mouthful, seatEnjoyment] = [ate[seat], enjoyment[seat]];
    const barStyle = `width: ${(100 * Math.abs(seatEnjoyment)) / maxEnjoyment}%; background: ${seatEnjoyment < 0 ? "var(--bad)" : seats[seat].colour}`;
    return html("tr", {},
      html("td", {}, createSeatLabel(seat), faults[seat] && html("p", { class: "bad" }, faults[seat])),
      html("td", {}, createHandChart(hands[seat], tastes[seat], mouthful, maxCount)),
      html("td", {}, mouthful && [createSkittleBadge(mouthful[0], mouthful[1]), " ",
        html("span", { class: mouthful[2] < 0 ? "bad" : "good" }, formatSigned(mouthful[2]))]),
      html("td", {}, describeTrades(seat, offers)),
      html("td", {}, html("b", {}, figure(seatEnjoyment)),
        html("div", { class: "enjoyment-bar" }, html("div", { style: barStyle }))));
  }

  return (index) => {
    const frame = frames[index];
    fill(body, seats.map((_, seat) => createSeatRow(frame, seat)));
    if (index === 0) return "The packets are dealt. A mouthful of k skittles is worth taste × k², and tastes are unknown until tried";
    const tradeCount = frame.offers.filter((offer) => offer.taken_by !== null).length;
    return `Round ${index - 1} (${index} of ${roundCount}): ${counted(frame.offers.length, "offer")}, ${counted(tradeCount, "trade")}`;
  };
}
