"use strict";
// Users' text reaches the page only as text nodes. Only the rows in sight exist, so a long run costs no more than a short.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const ROW = 26;
const LANE = 22;
const LANES_LEFT = 80;

let cause;
let lanes;
/** For each object's name: [steps taken, version], in order. */
let histories;
/** The first row is the initial state. Each has the indexes of its first and last step. */
let rows;
let picked;
const opened = new Set();

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

const paragraphs = (className, texts) => (texts || []).map((text) => element("p", className, text));
const inLoop = (row) => cause.loopStart !== undefined && row.first >= cause.loopStart;
const numberOf = (row) => (row.first === row.last ? `${row.first + 1}` : `${row.first + 1}–${row.last + 1}`);

function yamlLines(value, indent = "", path = "") {
  const isList = Array.isArray(value);
  return Object.entries(value).flatMap(([key, item]) => {
    const here = `${path}/${isList ? (item?.name ?? item?.type ?? key) : key}`;
    const label = indent + (isList ? "-" : `${key}:`);
    if (item === null || typeof item !== "object" || Object.keys(item).length === 0) {
      return [{ path: here, text: `${label} ${JSON.stringify(item)}` }];
    }
    return [{ path: here, text: label }, ...yamlLines(item, `${indent}  `, here)];
  });
}

/** The object as YAML, with the lines that came and went marked. */
function diffView(before, after) {
  const [old, now] = [before, after].map((version) => (version < 0 ? [] : yamlLines(cause.versions[version])));
  const identity = (line) => `${line.path} ${line.text}`;
  const [had, has] = [old, now].map((lines) => new Set(lines.map(identity)));
  const view = element("pre", "");
  let next = 0;
  const flushRemoved = () => {
    while (next < old.length && !has.has(identity(old[next]))) view.append(element("del", "", `- ${old[next++].text}`));
  };
  for (const line of now) {
    flushRemoved();
    const kept = had.has(identity(line));
    if (kept) next++;
    view.append(kept ? element("div", "", `  ${line.text}`) : element("ins", "", `+ ${line.text}`));
  }
  flushRemoved();
  return view;
}

function versionAfter(history, steps) {
  let [low, high] = [0, history.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (history[middle][0] <= steps) low = middle + 1;
    else high = middle;
  }
  return low === 0 ? -1 : history[low - 1][1];
}

function objectView({ name, before, after }) {
  const label = element("summary", "", name);
  const view = element("details", "", label);
  if (before !== after) label.append(element("span", "", before < 0 ? "created" : after < 0 ? "removed" : "changed"));
  const open = () => view.childElementCount === 1 && view.append(diffView(before, after));
  label.addEventListener("click", () => {
    open();
    if (view.open) opened.delete(name);
    else opened.add(name);
  });
  view.open = opened.has(name) || (before !== after && !rows[picked].folded);
  if (view.open) open();
  return view;
}

function drawObjects(row) {
  const objects = [...histories]
    .map(([name, history]) => ({
      name,
      before: versionAfter(history, Math.max(row.first, 0)),
      after: versionAfter(history, row.last + 1),
    }))
    .filter(({ before, after }) => before >= 0 || after >= 0)
    .sort((one, other) => (other.before !== other.after) - (one.before !== one.after) || (one.name < other.name ? -1 : 1));
  const panel = byId("objects");
  panel.replaceChildren(element("h2", "", row.last < 0 ? "Objects at the start" : `Objects after step ${row.last + 1}`));
  for (const object of objects) panel.append(objectView(object));
  const change = panel.querySelector("ins, del");
  const depth = change ? change.getBoundingClientRect().top - panel.getBoundingClientRect().top + panel.scrollTop : 0;
  panel.scrollTop = depth > panel.clientHeight - 3 * ROW ? depth - panel.clientHeight / 2 : 0;
}

function drawStep(row) {
  byId("step").replaceChildren(
    element("h2", row.tone, `${row.actor} ${row.action}`),
    ...paragraphs("faint code", row.where && [row.where]),
    ...paragraphs(row.tone, row.result && [row.result]),
    ...paragraphs("code", row.changes),
    ...paragraphs("fault code", row.staleness),
    ...paragraphs("faint", row.events),
    ...paragraphs("faint code", row.log?.map((entry) => `logs: ${entry}`)),
    ...paragraphs("", row.ending && [row.ending]),
  );
}

function rowView(row, index) {
  const track = element("span", "track");
  track.style.width = `${lanes.length * LANE}px`;
  if (row.actor) {
    const mark = element("span", cause.steps[row.first].writes ? "mark writes" : "mark");
    mark.style.left = `${lanes.indexOf(row.actor) * LANE}px`;
    track.append(mark);
  }
  const text = element("span", "text", row.action || row.ending);
  if (row.actor) text.prepend(element("b", "", row.actor));
  if (inLoop(row) && !inLoop(rows[index - 1])) text.prepend(element("span", "badge", "↻ loop"));
  if (row.result) text.append(`: ${row.result}`);
  const detail = row.staleness?.[0] ?? row.changes?.[0] ?? (row.action && row.ending);
  if (detail) text.append(element("span", row.staleness ? "code fault" : "code", detail));
  const where = element("span", "where", (row.where ?? "").split("/").pop());
  const view = element("div", `row ${row.tone}`, element("span", "number", numberOf(row)), track, text, where);
  view.classList.toggle("folded", row.folded === true);
  view.classList.toggle("loop", inLoop(row));
  view.classList.toggle("picked", index === picked);
  view.style.top = `${index * ROW}px`;
  view.addEventListener("click", () => pick(index));
  return view;
}

function drawRows() {
  const { scrollTop, clientHeight } = byId("timeline");
  const first = Math.max(0, Math.floor(scrollTop / ROW) - 10);
  const inSight = rows.slice(first, first + Math.ceil(clientHeight / ROW) + 20);
  byId("rows").replaceChildren(...inSight.map((row, offset) => rowView(row, first + offset)));
}

function pick(index) {
  picked = Math.max(0, Math.min(index, rows.length - 1));
  const timeline = byId("timeline");
  const room = timeline.clientHeight - byId("lanes").offsetHeight;
  timeline.scrollTop = Math.max(Math.min(timeline.scrollTop, picked * ROW), (picked + 1) * ROW - room);
  byId("position").textContent = `step ${numberOf(rows[picked])} of ${cause.steps.length}`;
  drawRows();
  drawStep(rows[picked]);
  drawObjects(rows[picked]);
}

/** Shows the folded story or every step, and picks the row that is nearest to a step. */
function layOut(step) {
  const all = () => cause.steps.map((line, index) => ({ ...line, first: index, last: index }));
  const start = { actor: "", action: "the initial state", tone: "plain", first: -1, last: -1, folded: true };
  rows = [start].concat(byId("all").checked ? all() : cause.passages);
  lanes = [...new Set(rows.map((row) => row.actor))].filter(Boolean);
  byId("lanes").replaceChildren(
    ...lanes.map((actor, index) => {
      const label = element("span", "", actor);
      label.style.left = `${LANES_LEFT + index * LANE}px`;
      label.title = actor;
      return label;
    }),
  );
  byId("rows").style.height = `${rows.length * ROW}px`;
  pick(rows.findLastIndex((row) => row.first <= step));
}

function drawCause() {
  const parts = cause.properties.flatMap((property) => [
    element("h1", property.violated ? "failure" : "", (property.violated ? "Violated: " : "") + property.name),
    ...paragraphs("faint", property.statement && [property.statement]),
    ...paragraphs("", property.summary && [property.summary]),
    ...paragraphs("code", property.clues),
  ]);
  const facts = [cause.case && `In the case ${cause.case}.`, cause.needs && `It takes ${cause.needs}.`];
  byId("cause").replaceChildren(...parts, element("p", "", facts.filter(Boolean).join(" ")));
  const ending =
    cause.loopStart < cause.steps.length
      ? `Loop: steps ${cause.loopStart + 1} to ${cause.steps.length} repeat for ever.`
      : "At rest: nothing is left to happen, so the last state stays for ever.";
  byId("ending").hidden = cause.loopStart === undefined;
  byId("ending").replaceChildren(element("h2", "", ending), ...paragraphs("", cause.epilogue));
}

function show(index) {
  cause = data.causes[index];
  [...byId("causes").children].forEach((button, each) => button.setAttribute("aria-pressed", each === index));
  drawCause();
  byId("run").hidden = !cause.versions;
  if (!cause.versions) return;
  histories = new Map();
  [cause.initial, ...cause.steps.map((step) => step.writes ?? [])].forEach((writes, steps) => {
    for (const [name, version] of writes) {
      if (!histories.has(name)) histories.set(name, []);
      histories.get(name).push([steps, version]);
    }
  });
  layOut(cause.passages.find((row) => !row.folded && cause.steps[row.first].writes)?.first ?? -1);
}

const stirs = (row) => row.tone === "edit" || row.tone === "fault" || row.staleness !== undefined;
const orStay = (index) => (index < 0 ? picked : index);
const moves = new Map([
  ...["ArrowRight", "ArrowDown", "j"].map((key) => [key, () => picked + 1]),
  ...["ArrowLeft", "ArrowUp", "k"].map((key) => [key, () => picked - 1]),
  ["PageDown", () => picked + 20],
  ["PageUp", () => picked - 20],
  ["Home", () => 0],
  ["End", () => rows.length],
  ["n", () => orStay(rows.findIndex((row, index) => index > picked && stirs(row)))],
  ["p", () => orStay(rows.findLastIndex((row, index) => index < picked && stirs(row)))],
  ["l", () => orStay(rows.findIndex(inLoop))],
]);

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || byId("run").hidden) return;
  if (event.key === "a") byId("all").click();
  if (!moves.has(event.key)) return;
  event.preventDefault();
  pick(moves.get(event.key)());
});
byId("back").addEventListener("click", () => pick(picked - 1));
byId("forward").addEventListener("click", () => pick(picked + 1));
byId("all").addEventListener("change", () => layOut(rows[picked].first));
byId("timeline").addEventListener("scroll", drawRows);
window.addEventListener("resize", () => byId("run").hidden || pick(picked));

document.title = `settle: ${data.title}`;
byId("title").textContent = data.title;
byId("verdict").textContent = data.verdict;
byId("about").open = !data.causes.some((each) => each.properties[0].violated);
byId("run").hidden = true;
if (data.causes.length > 1) {
  data.causes.forEach((each, index) => {
    const button = element("button", "", each.properties.map((property) => property.name).join(", "));
    button.addEventListener("click", () => show(index));
    byId("causes").append(button);
  });
}
if (data.causes.length > 0) show(0);
