// The user's corrections. The page shows only what the server has confirmed, so nothing on it can be unsaved.

import { Refusal, get, post } from "./api.js";
import { $, count, element } from "./drawing.js";
import { ask, hold, inSight, middle, offerTwins, open, pick, reload, select, show, showTwin } from "./navigation.js";
import { about, act, episodes, labels, page, rhythms, strip } from "./page.js";

/** The rhythms that must not vanish under a mark unnoticed. */
const DANGEROUS = ["vf", "asystole", "vt"];

/** The beat last added, and the samples that were turned down as its twins. */
let twinned;
const passed = new Set();

async function change(name, body, failure) {
  $("news").textContent = "";
  try {
    const reply = await post(name, { ...body, revision: page.state.revision });
    show(reply.state);
    return reply;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    await reload().catch(() => {});
    throw new Error(`${failure}: ${error.message}`);
  }
}

export const label = (number, family = false) =>
  act(async () => {
    const { value, name } = labels[number];
    const { followed } = await change("correct", { beat: page.beat.index, label: value, family }, "Not saved");
    const what = `${family ? "The family of" : "Beat"} № ${page.beat.number.toLocaleString("en")}`;
    const others = followed ? `${count(followed, "other beat")} changed` : "no other beat changed";
    $("news").textContent = `${what} is ${value ? name : "no beat"}; ${others}`;
    await (page.asked ? ask() : select(page.beat.index));
  });

export const add = (time) =>
  act(async () => {
    const reply = await change("add", { milliseconds: Math.round(1000 * time) }, "Not added");
    $("news").textContent = "Added a beat";
    await select((twinned = reply.beat));
    await findTwins();
  });

async function findTwins() {
  offerTwins((await get("twins", { index: twinned })).filter((sample) => !passed.has(sample)));
}

/** Deals with the first `many` twins, by adding them if they are `wanted`. */
export const decideTwins = (many, wanted) =>
  act(async () => {
    const samples = page.twins.slice(0, many);
    if (wanted) {
      await change("adopt", { samples }, "Not added");
      $("news").textContent = `Added ${count(samples.length, "beat")}`;
    } else {
      passed.add(samples[0]);
    }
    page.twins = page.twins.slice(many);
    if (page.twins.length) return showTwin();
    await select(page.beat.index);
    // Only some intervals were searched, and now it is the turn of others.
    await findTwins();
  });

export const move = (index, time) =>
  act(async () => {
    await change("move", { beat: index, sample: Math.round(time * about.fs) }, "Not moved");
    $("news").textContent = "Moved the beat";
    await select(index);
  });

/** Saves a change to the rhythms, and says what came of it. */
async function changeRhythms(action, body, rhythm) {
  const before = page.state.episodes;
  const { followed, found } = await change(action, body, "Not saved");
  const lost = rhythms.flatMap(({ name, title }, number) => {
    const fewer = before[number] - page.state.episodes[number];
    return DANGEROUS.includes(name) && number !== rhythm && fewer > 0 ? `${count(fewer, `${title} episode`)} fewer` : [];
  });
  const effects = [...lost, found && `${count(found, "beat")} found`, followed && `${count(followed, "beat")} changed`];
  $("news").textContent = [`Marked as ${rhythms[rhythm].title}`, ...effects].filter(Boolean).join("; ");
}

export const mark = (rhythm, onward = false) =>
  act(async () => {
    if (!page.held || rhythm === undefined) return;
    const { start, stop } = page.held;
    await changeRhythms("mark", { start, stop, name: rhythms[rhythm].name }, rhythm);
    if (!onward || page.view !== "episodes") return pick(middle(page.held), strip.centre);
    await episodes.load();
    await open(episodes.beside(1));
  });

export const resize = (stretch) =>
  act(async () => {
    if (!page.held || stretch.start >= stretch.stop) return hold(page.held);
    if (page.held.rhythm === undefined) return hold(stretch);
    await changeRhythms("resize", { within: middle(page.held), ...stretch }, page.held.rhythm);
    await pick(middle(stretch), strip.centre);
  });

export const undo = () =>
  act(async () => {
    const reply = await change("undo", {}, "Not undone");
    $("news").textContent = reply.beat === null ? "Nothing to undo" : "Undone";
    offerTwins([]);
    if (reply.span) {
      const stretch = { start: reply.span[0], stop: reply.span[1] };
      await pick(middle(stretch), inSight(stretch));
    } else if (reply.beat !== null) {
      await select(reply.beat, { question: page.asked });
    }
  });

export const exportAll = () =>
  act(async () => {
    const { files } = await change("export", {}, "Not exported");
    $("files").replaceChildren(...files.map((file) => element("li", {}, file)));
    $("exported").showModal();
  });
