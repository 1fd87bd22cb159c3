// What each key does, in each view.

import { decideTwins, exportAll, label, mark, move, resize, undo } from "./corrections.js";
import { $ } from "./drawing.js";
import { bracket, escape, go, pan, showTwin, skip, stepList, turn, turnPage, visit } from "./navigation.js";
import { act, clock, complain, labels, page, rhythms, strip } from "./page.js";

const NUDGE_SECONDS = 0.01;

const keyed = (choices, action) => Object.fromEntries(choices.map(({ key }, number) => [key, (shift) => action(number, shift)]));

export const TWIN_KEYS = {
  ENTER: (shift) => decideTwins(shift ? page.twins.length : 1, true),
  " ": () => decideTwins(1, false),
};
const BEAT_KEYS = {
  ...keyed(labels, label),
  ENTER: (shift) => label(page.beat.label, shift),
  " ": skip,
  ARROWLEFT: (shift) => go(-1, shift ? { label: page.beat.label } : {}),
  ARROWRIGHT: (shift) => go(1, shift ? { label: page.beat.label } : {}),
  ARROWUP: () => go(-1, { family: page.beat.family }),
  ARROWDOWN: () => go(1, { family: page.beat.family }),
  ",": () => move(page.beat.index, page.beat.time - NUDGE_SECONDS),
  ".": () => move(page.beat.index, page.beat.time + NUDGE_SECONDS),
};
export const RHYTHM_KEYS = {
  ...keyed(rhythms, (number) => mark(number)),
  ENTER: () => mark(page.held?.rhythm, true),
  " ": () => (page.view === "episodes" ? stepList(1) : turnPage(1)),
  ARROWLEFT: () => pan(strip.centre - strip.seconds / 3),
  ARROWRIGHT: () => pan(strip.centre + strip.seconds / 3),
  ARROWUP: () => stepList(-1),
  ARROWDOWN: () => stepList(1),
  HOME: () => page.held && pan(page.held.start),
  END: () => page.held && pan(page.held.stop),
  "{": () => page.held && resize({ start: strip.pointed, stop: page.held.stop }),
  "}": () => page.held && resize({ start: page.held.start, stop: strip.pointed }),
};
export const KEYS = {
  B: () => turn("beats"),
  R: () => turn("episodes"),
  D: () => turn("disclosure"),
  C: () => strip.measure(),
  G: () => $("time").focus(),
  T: () => page.twins.length && act(showTwin),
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

export function press(event) {
  const keys = { ...KEYS, ...(page.atTwin ? TWIN_KEYS : page.view === "beats" ? BEAT_KEYS : RHYTHM_KEYS) };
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

export function goToTyped({ key, target }) {
  try {
    if (key === "Enter") visit(clock.parse(target.value));
    if (key !== "Enter" && key !== "Escape") return;
    target.value = "";
    target.blur();
  } catch (error) {
    complain(error);
  }
}
