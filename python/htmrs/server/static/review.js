// The page. It shows only what the server has confirmed, so nothing on it can be unsaved.

import { Refusal, get, post } from "./api.js";
import { Disclosure } from "./disclosure.js";
import { $, clamp, coloured, count, element, tag, total } from "./drawing.js";
import { Episodes, withLooks } from "./episodes.js";
import { Families } from "./families.js";
import { Strip } from "./strip.js";
import { Timeline } from "./timeline.js";
import { Clock, elapsed, length } from "./times.js";

const COLOURS = { N: "#3f5165", S: "#1f6fb2", V: "#c0272d", F: "#8e44ad", Q: "#1b8373" };
const SPARE_COLOURS = ["#b3611a", "#5c7a1f", "#b0377c", "#4b4fc4", "#7a5c3a"];
const SOURCES = {
  model: "labelled by the model",
  family: "you labelled its family",
  rhythm: "follows the rhythm you marked",
  beat: "you labelled it",
};
const HINTS = {
  beats: "Drag a label to move its beat. Shift-click adds a beat. Drag along the rhythm band to select a stretch.",
  episodes: "Drag a handle to move an end. Drag along the rhythm band to select any stretch.",
  disclosure: "Click to see a place on the paper. Drag to select a stretch.",
};
/** The rhythms that must not vanish under a mark unnoticed. */
const DANGEROUS = ["vf", "asystole", "vt"];
const NUDGE_SECONDS = 0.01;
const LEADS_AT_ONCE = 3;
const POLL_MILLISECONDS = 2000;

const about = await get("about").catch(complain);
const clock = new Clock(about);
const rhythms = withLooks(about.rhythms);
Object.assign(about, { clock, rhythms });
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
let view = "beats";
let beat;
/** Outside the view of beats: an episode, or a stretch that was selected. */
let held;
/** The beat last added, the samples at which it may have twins, and whether the first is on show. */
let twinned;
let twins = [];
let atTwin = false;
const passed = new Set();
/** Whether the beat is one that htmrs asked about. An answer then leads to the next. */
let asked = false;
let busy = false;
const skipped = new Set();

const sweeping = {
  sweep: (stretch) => [strip, timeline, disclosure].forEach((picture) => picture.mark({ held: stretch })),
  swept: (stretch) => act(() => hold(stretch.stop > stretch.start ? stretch : held, inSight(stretch))),
};
const strip = new Strip($("strip"), about, labels, {
  ...sweeping,
  select: (index) => act(() => select(index)),
  add: (time) => add(time),
  move: (index, time) => move(index, time),
  pick: (time) => act(() => pick(time, strip.centre)),
  resize: (stretch) => resize(stretch),
  error: complain,
  view(from, to, gain, reading) {
    for (const picture of [timeline, disclosure]) picture.mark({ view: [from, to] });
    const assumed = about.estimatedUnit ? `, if the file is in ${about.estimatedUnit}` : "";
    $("scale").textContent = `${(to - from).toFixed(1)} s · ${gain} mm/mV${assumed} · small square 40 ms`;
    $("reading").textContent = reading ?? "";
    $("calipers").ariaPressed = reading !== undefined;
  },
});
const timeline = new Timeline($("timeline"), about, labels, { ...sweeping, visit: (time, label) => visit(time, label) });
const disclosure = new Disclosure($("disclosure"), about, labels, {
  ...sweeping,
  visit: (time) => visit(time),
  reload: () => act(() => hold(held)),
});
const episodes = new Episodes(about, { open: (place) => act(() => open(place)), mark: (rhythm) => mark(rhythm) });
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

function turnTo(wanted) {
  document.body.dataset.view = view = wanted;
  for (const name of Object.keys(HINTS)) $(`view-${name}`).ariaPressed = name === view;
  $("hint").textContent = HINTS[view];
  offerTwins(twins);
}

function offerTwins(samples, shown = false) {
  [twins, atTwin] = [samples, shown];
  $("twins").replaceChildren(`${count(twins.length, "twin")} `, element("kbd", {}, "T"));
  $("twins").hidden = atTwin || !twins.length;
  $("twin-actions").hidden = !atTwin;
  $("scale").hidden = atTwin;
  document.querySelector("main").inert = atTwin;
}

async function select(index, { recentre = false, question = false } = {}) {
  const chosen = await get("beat", { index });
  (await strip.prepare(chosen.time, recentre))({ beat: chosen, twin: undefined });
  [beat, asked, held] = [chosen, question, undefined];
  sweeping.sweep(held);
  turnTo("beats");
  history.replaceState(null, "", question ? location.pathname : `#${index}`);
  $("place").textContent = `${question ? "What is this beat?" : "Beat"} № ${beat.number.toLocaleString("en")} at ${clock.full(beat.time)}`;
  $("source").textContent = SOURCES[beat.source];
  [...$("labels").children].forEach((row, number) => {
    const percent = number < beat.belief.length ? `${(100 * beat.belief[number]).toFixed(0)}%` : "";
    row.ariaCurrent = number === beat.label;
    row.style.setProperty("--belief", percent || "0%");
    row.querySelector(".belief").textContent = percent;
  });
  families.select(beat).catch(complain);
}

/** Takes an episode or a stretch in hand, with the paper at `time`. */
async function hold(stretch, time = strip.centre, wanted = view === "beats" ? "episodes" : view) {
  const [showPaper] = await Promise.all([
    strip.prepare(time, true),
    wanted === "disclosure" ? disclosure.load(time, state.counts) : episodes.load(),
  ]);
  showPaper({ beat: undefined, twin: undefined });
  sweeping.sweep((held = stretch));
  turnTo(wanted);
  episodes.hold(held);
  const name = rhythms[held?.rhythm]?.title ?? "Selection";
  $("place").textContent = held ? `${name} of ${length(held.stop - held.start)} at ${clock.full(held.start)}` : clock.full(time);
}

const episodeAt = (time) => get("episode", { milliseconds: Math.round(1000 * time) });

const pick = async (time, centre = time, wanted = undefined) => hold(await episodeAt(time), centre, wanted);

const middle = ({ start, stop }) => (start + stop) / 2;

/** A place for the paper that shows all of a stretch, or else its onset. */
const onset = (stretch) => Math.min(middle(stretch), stretch.start + 0.15 * strip.seconds);

const inSight = (stretch) => (stretch.start < strip.from + strip.seconds && stretch.stop > strip.from ? strip.centre : onset(stretch));

async function open(place) {
  const episode = await episodes.load(place);
  await hold(episode, Math.max(onset(episode), Math.min(strip.seconds, about.duration) / 2));
}

async function ask() {
  if (state.suggestions.every((index) => skipped.has(index))) skipped.clear();
  const next = state.suggestions.find((index) => !skipped.has(index));
  await select(next ?? (beat?.index < total(state.counts) ? beat.index : 0), { recentre: true, question: next !== undefined });
}

function show(latest) {
  state = latest;
  $("summary").textContent = `${count(total(state.counts.slice(0, -1)), "beat")} in ${elapsed(about.duration)}`;
  $("saved").textContent = `${count(state.corrections, "answer")} saved${state.settled ? "" : "; judging their neighbours…"}`;
  $("undo").disabled = !state.corrections;
  [...$("counts").children].forEach((button, number) => {
    button.lastChild.textContent = state.counts[number].toLocaleString("en");
    button.disabled = !state.counts[number];
  });
  timeline.show(state);
  families.show(state);
  episodes.count(state);
}

async function reload() {
  show(await get("state"));
  if (view !== "beats") await (held?.rhythm === undefined ? hold(held) : pick(middle(held), strip.centre));
  else if (atTwin) await showTwin();
  else await select(beat.index, { question: asked }).catch(ask);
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
    await select((twinned = reply.beat));
    await findTwins();
  });

async function findTwins() {
  offerTwins((await get("twins", { index: twinned })).filter((sample) => !passed.has(sample)));
}

async function showTwin() {
  const time = twins[0] / about.fs;
  (await strip.prepare(time, true))({ twin: time, held: undefined });
  turnTo("beats");
  offerTwins(twins, true);
  $("place").textContent = `A missed beat at ${clock.full(time)}? ${twins.length - 1} more`;
}

/** Deals with the first `many` twins, by adding them if they are `wanted`. */
const decideTwins = (many, wanted) =>
  act(async () => {
    const samples = twins.slice(0, many);
    if (wanted) {
      await change("adopt", { samples }, "Not added");
      $("news").textContent = `Added ${count(samples.length, "beat")}`;
    } else {
      passed.add(samples[0]);
    }
    twins = twins.slice(many);
    if (twins.length) return showTwin();
    await select(beat.index);
    // Only some intervals were searched, and now it is the turn of others.
    await findTwins();
  });

const move = (index, time) =>
  act(async () => {
    await change("move", { beat: index, sample: Math.round(time * about.fs) }, "Not moved");
    $("news").textContent = "Moved the beat";
    await select(index);
  });

/** Saves a change to the rhythms, and says what came of it. */
async function changeRhythms(action, body, rhythm) {
  const before = state.episodes;
  const { followed, found } = await change(action, body, "Not saved");
  const lost = rhythms.flatMap(({ name, title }, number) => {
    const fewer = before[number] - state.episodes[number];
    return DANGEROUS.includes(name) && number !== rhythm && fewer > 0 ? `${count(fewer, `${title} episode`)} fewer` : [];
  });
  const effects = [...lost, found && `${count(found, "beat")} found`, followed && `${count(followed, "beat")} changed`];
  $("news").textContent = [`Marked as ${rhythms[rhythm].title}`, ...effects].filter(Boolean).join("; ");
}

const mark = (rhythm, onward = false) =>
  act(async () => {
    if (!held || rhythm === undefined) return;
    const { start, stop } = held;
    await changeRhythms("mark", { start, stop, name: rhythms[rhythm].name }, rhythm);
    if (!onward || view !== "episodes") return pick(middle(held), strip.centre);
    await episodes.load();
    await open(episodes.beside(1));
  });

const resize = (stretch) =>
  act(async () => {
    if (!held || stretch.start >= stretch.stop) return hold(held);
    if (held.rhythm === undefined) return hold(stretch);
    await changeRhythms("resize", { within: middle(held), ...stretch }, held.rhythm);
    await pick(middle(stretch), strip.centre);
  });

/** Starts or ends a selection where the user points. Its other end stays, or is a second away. */
const bracket = (end) =>
  act(() => {
    const time = strip.pointed;
    const { start = time, stop = time } = held?.rhythm === undefined ? { ...held } : {};
    const stretch = end === "start" ? { start: time, stop: stop > time ? stop : time + 1 } : { start: start < time ? start : time - 1, stop: time };
    return hold({ start: Math.max(stretch.start, 0), stop: Math.min(stretch.stop, about.duration) });
  });

/** Goes to a time, and takes up what is there. A selection stays, so that it can be extended. */
const visit = (time, label) =>
  act(async () => {
    time = clamp(time, 0, about.duration);
    if (view !== "beats") return held && held.rhythm === undefined ? hold(held, time) : pick(time);
    const index = await get("neighbour", { milliseconds: Math.round(1000 * time), step: 0, label: label ?? -1 });
    const near = label !== undefined || Math.abs((await get("beat", { index })).time - time) < 2;
    await (near ? select(index, { recentre: true }) : pick(time));
  });

const turn = (wanted) =>
  act(async () => {
    if (wanted === view) return;
    if (wanted === "beats") return select(await get("neighbour", { milliseconds: Math.round(1000 * strip.centre), step: 0 }));
    if (held) return hold(held, strip.centre, wanted);
    // One who has gone to a place stays there.
    await (wanted === "episodes" && asked ? open(episodes.place) : pick(strip.centre, strip.centre, wanted));
  });

const pan = (time) => act(() => hold(held, clamp(time, 0, about.duration)));

const turnPage = (step) => visit(strip.centre + step * (view === "disclosure" ? disclosure.seconds : strip.seconds));

function escape() {
  if (strip.calipers) strip.measure(false);
  else if (atTwin) act(() => select(beat.index));
  else if (held && held.rhythm === undefined) act(() => pick(strip.centre));
}

const undo = () =>
  act(async () => {
    const reply = await change("undo", {}, "Not undone");
    $("news").textContent = reply.beat === null ? "Nothing to undo" : "Undone";
    offerTwins([]);
    if (reply.span) {
      const stretch = { start: reply.span[0], stop: reply.span[1] };
      await pick(middle(stretch), inSight(stretch));
    } else if (reply.beat !== null) {
      await select(reply.beat, { question: asked });
    }
  });

const skip = () =>
  act(() => {
    if (asked) skipped.add(beat.index);
    return ask();
  });

const go = (step, kind = {}, time = view === "beats" ? beat.time : strip.centre) =>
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

const keyed = (choices, action) => Object.fromEntries(choices.map(({ key }, number) => [key, (shift) => action(number, shift)]));

const TWIN_KEYS = {
  ENTER: (shift) => decideTwins(shift ? twins.length : 1, true),
  " ": () => decideTwins(1, false),
};
const BEAT_KEYS = {
  ...keyed(labels, label),
  ENTER: (shift) => label(beat.label, shift),
  " ": skip,
  ARROWLEFT: (shift) => go(-1, shift ? { label: beat.label } : {}),
  ARROWRIGHT: (shift) => go(1, shift ? { label: beat.label } : {}),
  ARROWUP: () => go(-1, { family: beat.family }),
  ARROWDOWN: () => go(1, { family: beat.family }),
  ",": () => move(beat.index, beat.time - NUDGE_SECONDS),
  ".": () => move(beat.index, beat.time + NUDGE_SECONDS),
};
const stepList = (step) => (view === "episodes" ? act(() => open(episodes.beside(step))) : visit(strip.centre + step * disclosure.row));
const RHYTHM_KEYS = {
  ...keyed(rhythms, (number) => mark(number)),
  ENTER: () => mark(held?.rhythm, true),
  " ": () => (view === "episodes" ? stepList(1) : turnPage(1)),
  ARROWLEFT: () => pan(strip.centre - strip.seconds / 3),
  ARROWRIGHT: () => pan(strip.centre + strip.seconds / 3),
  ARROWUP: () => stepList(-1),
  ARROWDOWN: () => stepList(1),
  HOME: () => held && pan(held.start),
  END: () => held && pan(held.stop),
  "{": () => held && resize({ start: strip.pointed, stop: held.stop }),
  "}": () => held && resize({ start: held.start, stop: strip.pointed }),
};
const KEYS = {
  B: () => turn("beats"),
  R: () => turn("episodes"),
  D: () => turn("disclosure"),
  C: () => strip.measure(),
  G: () => $("time").focus(),
  T: () => twins.length && act(showTwin),
  Z: undo,
  E: exportAll,
  ESCAPE: escape,
  PAGEUP: () => turnPage(-1),
  PAGEDOWN: () => turnPage(1),
  "[": () => bracket("start"),
  "]": () => bracket("stop"),
  "+": () => strip.zoom(1 / 1.5),
  "=": () => strip.zoom(1 / 1.5),
  "-": () => strip.zoom(1.5),
  "?": () => $("keys").showModal(),
};

function press(event) {
  const keys = { ...KEYS, ...(atTwin ? TWIN_KEYS : view === "beats" ? BEAT_KEYS : RHYTHM_KEYS) };
  // Shift turns a digit into another character.
  const digit = /^Digit\d$/.test(event.code) && !event.getModifierState("AltGraph") && event.code.at(-1);
  const key = keys[digit] ? digit : event.key.toUpperCase();
  // On many keyboards a bracket needs AltGr or Option.
  const forBrowser = (event.ctrlKey || event.metaKey || event.altKey) && (key !== "Z" || event.shiftKey) && !(event.altKey && "[]{}".includes(key));
  const forControl = event.target.matches("select, input") || (event.target.matches("button") && [" ", "ENTER"].includes(key));
  if (!keys[key] || forBrowser || forControl || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  // A key that is held down may move, but must not label what nobody has seen.
  if (!event.repeat || /^(ARROW.*|PAGE.*|[-+=])$/.test(key)) keys[key](event.shiftKey);
}

function goToTyped({ key, target }) {
  try {
    if (key === "Enter") visit(clock.parse(target.value));
    if (key !== "Enter" && key !== "Escape") return;
    target.value = "";
    target.blur();
  } catch (error) {
    complain(error);
  }
}

function showLeads(first) {
  strip.leads = families.leads = [...about.leads.keys()].slice(first, first + LEADS_AT_ONCE);
}

function build() {
  $("name").textContent = about.name;
  $("time").placeholder = clock.known ? "clock time" : "elapsed time";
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
    calipers: KEYS.C,
    twins: KEYS.T,
    adopt: () => TWIN_KEYS.ENTER(false),
    "adopt-all": () => TWIN_KEYS.ENTER(true),
    pass: TWIN_KEYS[" "],
    leave: () => act(() => select(beat.index)),
    confirm: RHYTHM_KEYS.ENTER,
    onset: RHYTHM_KEYS.HOME,
    offset: RHYTHM_KEYS.END,
    "page-back": KEYS.PAGEUP,
    "page-on": KEYS.PAGEDOWN,
    "view-beats": KEYS.B,
    "view-episodes": KEYS.R,
    "view-disclosure": KEYS.D,
    "zoom-in": KEYS["+"],
    "zoom-out": KEYS["-"],
    "gain-up": () => strip.amplify(1),
    "gain-down": () => strip.amplify(-1),
  };
  for (const [id, onclick] of Object.entries(clicks)) $(id).onclick = onclick;
  document.addEventListener("keydown", press);
  $("time").onkeydown = goToTyped;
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
