// What the parts of the page share: the recording, the pictures of it, and what is in hand.

import { get } from "./api.js";
import { Disclosure } from "./disclosure.js";
import { $ } from "./drawing.js";
import { Episodes, withLooks } from "./episodes.js";
import { Families } from "./families.js";
import { Strip } from "./strip.js";
import { Timeline } from "./timeline.js";
import { Clock } from "./times.js";

const COLOURS = { N: "#3f5165", S: "#1f6fb2", V: "#c0272d", F: "#8e44ad", Q: "#1b8373" };
const SPARE_COLOURS = ["#b3611a", "#5c7a1f", "#b0377c", "#4b4fc4", "#7a5c3a"];

export const about = await get("about").catch(complain);
export const clock = new Clock(about);
export const rhythms = withLooks(about.rhythms);
Object.assign(about, { clock, rhythms });
export const labels = [
  ...about.classes.map(({ label, meaning }, number) => ({
    value: label,
    name: label,
    meaning,
    colour: Object.hasOwn(COLOURS, label) ? COLOURS[label] : SPARE_COLOURS[number % SPARE_COLOURS.length],
    key: Object.hasOwn(COLOURS, label) ? label : number < 9 ? String(number + 1) : "",
  })),
  { value: "", name: "✕", meaning: "no beat", colour: "#7d8794", key: "X" },
];

export const page = {
  /** The review, as the server last gave it. */
  state: undefined,
  view: "beats",
  beat: undefined,
  /** Whether the beat is one that htmrs asked about. An answer then leads to the next. */
  asked: false,
  /** Outside the view of beats: an episode, or a stretch that was selected. */
  held: undefined,
  /** The samples at which the beat last added may have twins, and whether the first is on show. */
  twins: [],
  atTwin: false,
};
let busy = false;

/** What each picture calls when it is used. They are filled in as the page starts. */
export const on = { strip: {}, timeline: {}, disclosure: {}, episodes: {}, families: {} };
export const strip = new Strip($("strip"), about, labels, on.strip);
export const timeline = new Timeline($("timeline"), about, labels, on.timeline);
export const disclosure = new Disclosure($("disclosure"), about, labels, on.disclosure);
export const episodes = new Episodes(about, on.episodes);
export const families = new Families(about, labels, on.families);

export function complain(error) {
  $("error").textContent = error.message;
  $("error").hidden = false;
}

/** Runs one action at a time. A key pressed meanwhile was meant for a beat that is leaving. */
export async function act(action) {
  if (busy) return;
  document.body.ariaBusy = busy = true;
  $("error").hidden = true;
  await action().catch(complain);
  document.body.ariaBusy = busy = false;
}
