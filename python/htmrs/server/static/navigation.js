// Moving among beats, episodes and views. Nothing here changes the review.

import { get } from "./api.js";
import { $, clamp, count, element, total } from "./drawing.js";
import { about, act, clock, complain, disclosure, episodes, families, page, rhythms, strip, timeline } from "./page.js";
import { elapsed, length } from "./times.js";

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

const skipped = new Set();

export const sweep = (stretch) => [strip, timeline, disclosure].forEach((picture) => picture.mark({ held: stretch }));

function turnTo(wanted) {
  document.body.dataset.view = page.view = wanted;
  for (const name of Object.keys(HINTS)) $(`view-${name}`).ariaPressed = name === page.view;
  $("hint").textContent = HINTS[page.view];
  offerTwins(page.twins);
}

export function offerTwins(samples, shown = false) {
  [page.twins, page.atTwin] = [samples, shown];
  $("twins").replaceChildren(`${count(page.twins.length, "twin")} `, element("kbd", {}, "T"));
  $("twins").hidden = page.atTwin || !page.twins.length;
  $("twin-actions").hidden = !page.atTwin;
  $("scale").hidden = page.atTwin;
  document.querySelector("main").inert = page.atTwin;
}

export async function select(index, { recentre = false, question = false } = {}) {
  const chosen = await get("beat", { index });
  (await strip.prepare(chosen.time, recentre))({ beat: chosen, twin: undefined });
  [page.beat, page.asked, page.held] = [chosen, question, undefined];
  sweep(page.held);
  turnTo("beats");
  history.replaceState(null, "", question ? location.pathname : `#${index}`);
  $("place").textContent = `${question ? "What is this beat?" : "Beat"} № ${page.beat.number.toLocaleString("en")} at ${clock.full(page.beat.time)}`;
  $("source").textContent = SOURCES[page.beat.source];
  [...$("labels").children].forEach((row, number) => {
    const percent = number < page.beat.belief.length ? `${(100 * page.beat.belief[number]).toFixed(0)}%` : "";
    row.ariaCurrent = number === page.beat.label;
    row.style.setProperty("--belief", percent || "0%");
    row.querySelector(".belief").textContent = percent;
  });
  families.select(page.beat).catch(complain);
}

/** Takes an episode or a stretch in hand, with the paper at `time`. */
export async function hold(stretch, time = strip.centre, wanted = page.view === "beats" ? "episodes" : page.view) {
  const [showPaper] = await Promise.all([
    strip.prepare(time, true),
    wanted === "disclosure" ? disclosure.load(time, page.state.counts) : episodes.load(),
  ]);
  showPaper({ beat: undefined, twin: undefined });
  sweep((page.held = stretch));
  turnTo(wanted);
  episodes.hold(page.held);
  const name = rhythms[page.held?.rhythm]?.title ?? "Selection";
  $("place").textContent = page.held ? `${name} of ${length(page.held.stop - page.held.start)} at ${clock.full(page.held.start)}` : clock.full(time);
}

const episodeAt = (time) => get("episode", { milliseconds: Math.round(1000 * time) });

export const pick = async (time, centre = time, wanted = undefined) => hold(await episodeAt(time), centre, wanted);

export const middle = ({ start, stop }) => (start + stop) / 2;

/** A place for the paper that shows all of a stretch, or else its onset. */
const onset = (stretch) => Math.min(middle(stretch), stretch.start + 0.15 * strip.seconds);

export const inSight = (stretch) => (stretch.start < strip.from + strip.seconds && stretch.stop > strip.from ? strip.centre : onset(stretch));

export async function open(place) {
  const episode = await episodes.load(place);
  await hold(episode, Math.max(onset(episode), Math.min(strip.seconds, about.duration) / 2));
}

export async function ask() {
  if (page.state.suggestions.every((index) => skipped.has(index))) skipped.clear();
  const next = page.state.suggestions.find((index) => !skipped.has(index));
  await select(next ?? (page.beat?.index < total(page.state.counts) ? page.beat.index : 0), { recentre: true, question: next !== undefined });
}

export function show(latest) {
  page.state = latest;
  $("summary").textContent = `${count(total(page.state.counts.slice(0, -1)), "beat")} in ${elapsed(about.duration)}`;
  $("saved").textContent = `${count(page.state.corrections, "answer")} saved${page.state.settled ? "" : "; judging their neighbours…"}`;
  $("undo").disabled = !page.state.corrections;
  [...$("counts").children].forEach((button, number) => {
    button.lastChild.textContent = page.state.counts[number].toLocaleString("en");
    button.disabled = !page.state.counts[number];
  });
  timeline.show(page.state);
  families.show(page.state);
  episodes.count(page.state);
}

export async function reload() {
  show(await get("state"));
  if (page.view !== "beats") await (page.held?.rhythm === undefined ? hold(page.held) : pick(middle(page.held), strip.centre));
  else if (page.atTwin) await showTwin();
  else await select(page.beat.index, { question: page.asked }).catch(ask);
}

export async function showTwin() {
  const time = page.twins[0] / about.fs;
  (await strip.prepare(time, true))({ twin: time, held: undefined });
  turnTo("beats");
  offerTwins(page.twins, true);
  $("place").textContent = `A missed beat at ${clock.full(time)}? ${page.twins.length - 1} more`;
}

/** Starts or ends a selection where the user points. Its other end stays, or is a second away. */
export const bracket = (end) =>
  act(() => {
    const time = strip.pointed;
    const { start = time, stop = time } = page.held?.rhythm === undefined ? { ...page.held } : {};
    const stretch = end === "start" ? { start: time, stop: stop > time ? stop : time + 1 } : { start: start < time ? start : time - 1, stop: time };
    return hold({ start: Math.max(stretch.start, 0), stop: Math.min(stretch.stop, about.duration) });
  });

/** Goes to a time, and takes up what is there. A selection stays, so that it can be extended. */
export const visit = (time, label) =>
  act(async () => {
    time = clamp(time, 0, about.duration);
    if (page.view !== "beats") return page.held && page.held.rhythm === undefined ? hold(page.held, time) : pick(time);
    const index = await get("neighbour", { milliseconds: Math.round(1000 * time), step: 0, label: label ?? -1 });
    const near = label !== undefined || Math.abs((await get("beat", { index })).time - time) < 2;
    await (near ? select(index, { recentre: true }) : pick(time));
  });

export const turn = (wanted) =>
  act(async () => {
    if (wanted === page.view) return;
    if (wanted === "beats") return select(await get("neighbour", { milliseconds: Math.round(1000 * strip.centre), step: 0 }));
    if (page.held) return hold(page.held, strip.centre, wanted);
    // One who has gone to a place stays there.
    await (wanted === "episodes" && page.asked ? open(episodes.place) : pick(strip.centre, strip.centre, wanted));
  });

export const pan = (time) => act(() => hold(page.held, clamp(time, 0, about.duration)));

export const turnPage = (step) => visit(strip.centre + step * (page.view === "disclosure" ? disclosure.seconds : strip.seconds));

export function escape() {
  if (strip.calipers) strip.measure(false);
  else if (page.atTwin) act(() => select(page.beat.index));
  else if (page.held && page.held.rhythm === undefined) act(() => pick(strip.centre));
}

export const skip = () =>
  act(() => {
    if (page.asked) skipped.add(page.beat.index);
    return ask();
  });

export const go = (step, kind = {}, time = page.view === "beats" ? page.beat.time : strip.centre) =>
  act(async () => {
    const index = await get("neighbour", { milliseconds: Math.round(1000 * time), step, ...kind });
    if (index !== null) await select(index, { recentre: Object.keys(kind).length > 0 });
  });

export const stepList = (step) => (page.view === "episodes" ? act(() => open(episodes.beside(step))) : visit(strip.centre + step * disclosure.row));
