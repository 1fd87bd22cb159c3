// The page. It shows only what the server has confirmed, so nothing on it can be unsaved.

import { Refusal, get, post } from "./api.js";
import { $, clock, coloured, count, element, tag, total } from "./drawing.js";
import { Families } from "./families.js";
import { Strip } from "./strip.js";
import { Timeline } from "./timeline.js";

const COLOURS = { N: "#3f5165", S: "#1f6fb2", V: "#c0272d", F: "#8e44ad", Q: "#1b8373" };
const SPARE_COLOURS = ["#b3611a", "#5c7a1f", "#b0377c", "#4b4fc4", "#7a5c3a"];
const SOURCES = { model: "labelled by the model", family: "you labelled its family", beat: "you labelled it" };
const LEADS_AT_ONCE = 3;
const POLL_MILLISECONDS = 2000;

const about = await get("about").catch(complain);
const labels = [
  ...about.classes.map(({ label, meaning }, number) => ({
    value: label,
    name: label,
    meaning,
    colour: Object.hasOwn(COLOURS, label) ? COLOURS[label] : SPARE_COLOURS[number % SPARE_COLOURS.length],
    key: Object.hasOwn(COLOURS, label) ? label : number < 9 ? String(number + 1) : "",
  })),
  { value: "", name: "✕", meaning: "no beat", colour: "#7d8794", key: "X" },
];

let state;
let beat;
/** Whether the beat is one that htmrs asked about. An answer then leads to the next. */
let asked = false;
let busy = false;
const skipped = new Set();

const strip = new Strip($("strip"), about, labels, {
  select: (index) => act(() => select(index)),
  add: (time) => add(time),
  error: complain,
  view(from, to, gain) {
    timeline.mark(from, to);
    const assumed = about.estimatedUnit ? `, if the file is in ${about.estimatedUnit}` : "";
    $("scale").textContent = `${(to - from).toFixed(1)} s · ${gain} mm/mV${assumed} · small square 40 ms`;
  },
});
const timeline = new Timeline($("timeline"), about, labels, (time, label) => go(0, { label }, time));
const families = new Families(about, labels, {
  select: (index) => act(() => select(index, { recentre: true })),
  error: complain,
});

function complain(error) {
  $("error").textContent = error.message;
  $("error").hidden = false;
}

/** Runs one action at a time. A key pressed meanwhile was meant for a beat that is leaving. */
async function act(action) {
  if (busy) return;
  document.body.ariaBusy = busy = true;
  $("error").hidden = true;
  await action().catch(complain);
  document.body.ariaBusy = busy = false;
}

async function select(index, { recentre = false, question = false } = {}) {
  const chosen = await get("beat", { index });
  (await strip.prepare(chosen, recentre))();
  [beat, asked] = [chosen, question];
  history.replaceState(null, "", question ? location.pathname : `#${index}`);
  $("place").textContent = `${question ? "What is this beat?" : "Beat"} № ${beat.number.toLocaleString("en")} at ${clock(beat.time)}`;
  $("source").textContent = SOURCES[beat.source];
  [...$("labels").children].forEach((row, number) => {
    const percent = number < beat.belief.length ? `${(100 * beat.belief[number]).toFixed(0)}%` : "";
    row.ariaCurrent = number === beat.label;
    row.style.setProperty("--belief", percent || "0%");
    row.querySelector(".belief").textContent = percent;
  });
  families.select(beat).catch(complain);
}

async function ask() {
  if (state.suggestions.every((index) => skipped.has(index))) skipped.clear();
  const next = state.suggestions.find((index) => !skipped.has(index));
  await select(next ?? (beat?.index < total(state.counts) ? beat.index : 0), { recentre: true, question: next !== undefined });
}

function show(latest) {
  state = latest;
  $("summary").textContent = `${count(total(state.counts.slice(0, -1)), "beat")} in ${clock(about.duration)}`;
  $("saved").textContent = `${count(state.corrections, "answer")} saved${state.settled ? "" : "; judging their neighbours…"}`;
  $("undo").disabled = !state.corrections;
  [...$("counts").children].forEach((button, number) => {
    button.lastChild.textContent = state.counts[number].toLocaleString("en");
    button.disabled = !state.counts[number];
  });
  timeline.show(state);
  families.show(state);
}

async function reload() {
  show(await get("state"));
  await select(beat.index, { question: asked }).catch(ask);
}

async function change(name, body, failure) {
  $("news").textContent = "";
  try {
    const reply = await post(name, { ...body, revision: state.revision });
    show(reply.state);
    return reply;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    await reload().catch(() => {});
    throw new Error(`${failure}: ${error.message}`);
  }
}

const label = (number, family = false) =>
  act(async () => {
    const { value, name } = labels[number];
    const { followed } = await change("correct", { beat: beat.index, label: value, family }, "Not saved");
    const what = `${family ? "The family of" : "Beat"} № ${beat.number.toLocaleString("en")}`;
    const others = followed ? `${count(followed, "other beat")} changed` : "no other beat changed";
    $("news").textContent = `${what} is ${value ? name : "no beat"}; ${others}`;
    await (asked ? ask() : select(beat.index));
  });

const add = (time) =>
  act(async () => {
    const reply = await change("add", { milliseconds: Math.round(1000 * time) }, "Not added");
    $("news").textContent = "Added a beat";
    await select(reply.beat);
  });

const undo = () =>
  act(async () => {
    const reply = await change("undo", {}, "Not undone");
    $("news").textContent = reply.beat === null ? "Nothing to undo" : "Undone";
    if (reply.beat !== null) await select(reply.beat, { question: asked });
  });

const skip = () =>
  act(() => {
    if (asked) skipped.add(beat.index);
    return ask();
  });

const go = (step, kind = {}, time = beat.time) =>
  act(async () => {
    const index = await get("neighbour", { milliseconds: Math.round(1000 * time), step, ...kind });
    if (index !== null) await select(index, { recentre: Object.keys(kind).length > 0 });
  });

const exportAll = () =>
  act(async () => {
    const { files } = await change("export", {}, "Not exported");
    $("files").replaceChildren(...files.map((file) => element("li", {}, file)));
    $("exported").showModal();
  });

const KEYS = {
  ENTER: (shift) => label(beat.label, shift),
  " ": skip,
  Z: undo,
  E: exportAll,
  ARROWLEFT: (shift) => go(-1, shift ? { label: beat.label } : {}),
  ARROWRIGHT: (shift) => go(1, shift ? { label: beat.label } : {}),
  ARROWUP: () => go(-1, { family: beat.family }),
  ARROWDOWN: () => go(1, { family: beat.family }),
  "+": () => strip.zoom(1 / 1.5),
  "=": () => strip.zoom(1 / 1.5),
  "-": () => strip.zoom(1.5),
  "?": () => $("keys").showModal(),
};

function press(event) {
  // Shift turns a digit into another character.
  const digit = /^Digit\d$/.test(event.code) && labels.find(({ key }) => key === event.code.at(-1));
  const key = digit ? digit.key : event.key.toUpperCase();
  const forBrowser = (event.ctrlKey || event.metaKey || event.altKey) && (key !== "Z" || event.shiftKey);
  const forControl = event.target.matches("select") || (event.target.matches("button") && [" ", "ENTER"].includes(key));
  const number = labels.findIndex((own) => own.key === key);
  const action = number < 0 ? KEYS[key] : (shift) => label(number, shift);
  if (!action || forBrowser || forControl || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  // A key that is held down may move, but must not label beats that nobody has seen.
  if (!event.repeat || /^(ARROW.*|[-+=])$/.test(key)) action(event.shiftKey);
}

function showLeads(first) {
  strip.leads = families.leads = [...about.leads.keys()].slice(first, first + LEADS_AT_ONCE);
}

function build() {
  $("name").textContent = about.name;
  labels.forEach((own, number) => {
    const button = (title, onclick, ...children) => coloured(element("button", { title, onclick }, ...children), own.colour);
    const span = (className, text = "") => element("span", { className }, text);
    const key = () => (own.key ? element("kbd", {}, own.key) : "");
    const called = own.meaning || own.name;
    $("counts").append(button(`Go to the next: ${called}`, () => go(1, { label: number }), tag(own), span("count")));
    $("labels").append(button(called, () => label(number), tag(own), span("meaning", own.meaning), span("belief"), key()));
    $("family-labels").append(button(`The whole family: ${called}`, () => label(number, true), own.name));
    if (own.value) $("label-keys").append(key(), " ");
  });
  for (let first = 0; first < about.leads.length; first += LEADS_AT_ONCE) {
    $("leads").append(new Option(about.leads.slice(first, first + LEADS_AT_ONCE).join(", "), first));
  }
  $("leads").hidden = about.leads.length <= LEADS_AT_ONCE;
  $("leads").onchange = ({ target }) => {
    showLeads(Number(target.value));
    target.blur();
    act(reload);
  };
  showLeads(0);
}

function listen() {
  const clicks = {
    undo,
    skip,
    accept: () => label(beat.label),
    export: exportAll,
    help: KEYS["?"],
    "zoom-in": KEYS["+"],
    "zoom-out": KEYS["-"],
    "gain-up": () => strip.amplify(1),
    "gain-down": () => strip.amplify(-1),
  };
  for (const [id, onclick] of Object.entries(clicks)) $(id).onclick = onclick;
  document.addEventListener("keydown", press);
  // A clicked button must not keep the focus, or Enter and Space would press it again.
  document.addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());
  setInterval(async () => {
    const seen = state.revision;
    const latest = await get("revision").catch(complain);
    if (latest && (latest !== seen || !state.settled) && seen === state.revision) act(reload);
  }, POLL_MILLISECONDS);
}

build();
await act(async () => {
  show(await get("state"));
  await (location.hash ? select(location.hash.slice(1), { recentre: true }).catch(ask) : ask());
});
listen();
