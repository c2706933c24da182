"use strict";

// Shared by all pages. `html`, `svg`, `fill`, `badge`, `figure` and `counted` are the public API
// of a game's drawing.js, and `colour` is a public field of a seat: do not rename them.

/** Creates an HTML element. Children are nodes, strings or arrays; strings are never parsed as markup. */
function html(tag, attributes, ...children) {
  return populateElement(document.createElement(tag), attributes, children);
}

/** Creates an SVG element. The parameters are those of `html`. */
function svg(tag, attributes, ...children) {
  return populateElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replaces the children of `element`. `children` are as in `html`. */
function fill(element, ...children) {
  element.replaceChildren();
  return populateElement(element, {}, children);
}

function populateElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child !== null && child !== undefined && child !== false) element.append(child);
  }
  return element;
}

/** Creates a label with a colored dot and the name of `group`. */
function badge({ group, colour: color }) {
  const dot = html("span", { class: "dot", style: `background: ${color}` });
  return html("span", { class: "badge", title: group }, dot, html("bdi", {}, group));
}

/** Formats `value` with about four significant digits. */
function figure(value) {
  return formatWithPrecisionOf(value, value);
}

/** Formats `value` with the decimal count of `reference`, unless that rounds it to 0. */
function formatWithPrecisionOf(value, reference) {
  if (value === null) return "–";
  const magnitude = Math.abs(reference);
  const decimalCount = magnitude >= 1000 ? 0 : magnitude >= 100 ? 1 : 2;
  if (value !== 0 && Math.abs(value) < 10 ** -decimalCount) return value.toPrecision(2);
  const options = { minimumFractionDigits: decimalCount, maximumFractionDigits: decimalCount };
  return (value + 0).toLocaleString("en", options); // adding 0 converts -0 to 0
}

/** Formats `count` and `noun`, pluralized: "3 stones". */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Decodes the JSON that `compress_json` in html_renderer.py embedded in the page. */
function readPageData() {
  const binary = atob(document.getElementById("data").textContent);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}
