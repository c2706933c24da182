"use strict";

// The server renders every page. This script refreshes the regions that have `data-live`, sends the
// requests of elements that have `data-post`, and uploads files.

const REFRESH_MS = 3000;
const PENDING_REFRESH_MS = 700;
const TOAST_MS = 8000;
const renderedMarkup = new Map(); // by region id, before `drawIntervals` changes it
let refreshTimer, toastTimer, refreshCount = 0;

const getElement = (id) => document.getElementById(id);

function showToast(text) {
  Object.assign(getElement("connection"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (getElement("connection").hidden = true), TOAST_MS);
}

function drawIntervals(root) {
  for (const table of root.querySelectorAll(".standings")) {
    const cells = [...table.querySelectorAll("[data-interval]")];
    const intervals = cells.map((cell) => JSON.parse(cell.dataset.interval));
    const scale = createStripScale(intervals.flat());
    cells.forEach((cell, index) => fill(cell, createIntervalStrip(scale, "#2563eb", ...intervals[index])));
  }
}

function replaceRegion(region, newRegion) {
  const markup = newRegion.innerHTML;
  if (markup === renderedMarkup.get(region.id)) return;
  renderedMarkup.set(region.id, markup);
  const selections = [...region.querySelectorAll("select")].map((select) => [select.id, select.value]);
  region.replaceChildren(...newRegion.childNodes);
  for (const [id, value] of selections) {
    const option = [...(getElement(id)?.options ?? [])].find((each) => each.value === value);
    if (option) option.selected = true;
  }
  drawIntervals(region);
}

async function refreshPage() {
  const refreshNumber = ++refreshCount;
  try {
    if (document.hidden) return;
    const response = await fetch(location.href);
    if (!response.ok) return showToast(await readErrorMessage(response));
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (refreshNumber !== refreshCount) return;
    for (const region of document.querySelectorAll("[data-live]")) replaceRegion(region, page.getElementById(region.id));
  } catch {
    showToast("The server cannot be reached. This page keeps trying.");
  } finally {
    scheduleRefresh();
  }
}

function scheduleRefresh() {
  clearTimeout(refreshTimer);
  const isPending = document.querySelector(".verdict:is(.queued, .checking, .storing)");
  refreshTimer = setTimeout(refreshPage, isPending ? PENDING_REFRESH_MS : REFRESH_MS);
}

async function readErrorMessage(response) {
  const body = await response.json().catch(() => ({}));
  return body.detail ?? `The server replied with HTTP status ${response.status}.`;
}

/** Sends a POST request, and returns its response. Throws an error with a message for the user. */
async function postRequest(url, body) {
  const response = await fetch(url, { method: "POST", body }).catch(() => {
    throw new Error("The server cannot be reached. Try again.");
  });
  if (!response.ok) throw new Error(await readErrorMessage(response));
  return response;
}

async function runAction(element, query = "") {
  if (element.dataset.confirm && !confirm(element.dataset.confirm)) return;
  try {
    const response = await postRequest(element.dataset.post + query);
    if (response.status === 200) {
      const url = new URL(`../${(await response.json()).path}`, location.href).href;
      if (url.includes("/staff/")) return location.replace(url);
      fill(getElement("new-link"), html("b", {}, "The new link:"), html("code", {}, url)).hidden = false;
    }
    await refreshPage();
  } catch (error) {
    showToast(error.message);
  }
}

async function uploadFile(input) {
  const [file] = input.files;
  if (!file) return;
  const transfer = getElement("transfer");
  Object.assign(transfer, { textContent: `Uploading ${file.name}…`, className: "verdict", hidden: false });
  getElement("verdict").hidden = true;
  try {
    const maxBytes = Number(input.dataset.maxBytes);
    if (file.size > maxBytes) throw new Error(`The file is larger than ${maxBytes / 2 ** 20} MiB.`);
    const content = await file.arrayBuffer().catch(() => {
      throw new Error("It cannot be read. If it is a directory, compress it to a .zip first.");
    });
    await postRequest(`${input.dataset.url}&filename=${encodeURIComponent(file.name)}`, content);
    await refreshPage();
    transfer.hidden = true;
  } catch (error) {
    Object.assign(transfer, { textContent: `${file.name} was not uploaded. ${error.message}`, className: "verdict failed" });
  }
  getElement("verdict").hidden = false;
  input.value = ""; // so that choosing the same file again is a change
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-post]");
  if (button) runAction(button);
});
document.addEventListener("submit", (event) => {
  event.preventDefault();
  runAction(event.target, `?${new URLSearchParams(new FormData(event.target))}`);
});
getElement("file")?.addEventListener("change", (event) => uploadFile(event.target));
for (const element of document.querySelectorAll("[data-own-link]")) element.textContent = location.origin + location.pathname;
for (const link of document.querySelectorAll("[data-back]")) {
  link.href = location.pathname.split("/").slice(0, -3).join("/") + `?game=${encodeURIComponent(link.dataset.back)}`;
}
for (const region of document.querySelectorAll("[data-live]")) renderedMarkup.set(region.id, region.innerHTML);
drawIntervals(document);
if (renderedMarkup.size) scheduleRefresh();
