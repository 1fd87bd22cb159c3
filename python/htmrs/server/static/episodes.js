// The list of episodes to check, and the card that names the stretch in hand.

import { get } from "./api.js";
import { $, coloured, element, total } from "./drawing.js";
import { length } from "./times.js";

const LOOKS = {
  vf: ["VF", "F", "#7a0c12"],
  asystole: ["Asystole", "Y", "#111820"],
  vt: ["VT", "V", "#c0272d"],
  af: ["AF", "A", "#c96a00"],
  svt: ["SVT", "S", "#1f6fb2"],
  idioventricular: ["Idioventricular", "I", "#b0377c"],
  unreadable: ["Unreadable", "U", "#6f7a87"],
  paced: ["Paced", "P", "#1b8373"],
  bigeminy: ["Bigeminy", "2", "#8e44ad"],
  trigeminy: ["Trigeminy", "3", "#4b4fc4"],
  other: ["Other", "O", "#7a5c3a"],
  sinus: ["Sinus", "N", "#4f8a5b"],
};

/** The server's rhythms, each with a short `title`, a `key` and a `colour`. */
export const withLooks = (rhythms) =>
  rhythms.map((rhythm) => {
    const [title, key, colour] = LOOKS[rhythm.name];
    return { ...rhythm, title, key, colour };
  });

const pace = ({ rate }) => (rate ? `${Math.round(rate)}/min` : "");
const sureness = ({ confirmed, probability }) => (confirmed ? "✓ confirmed" : `${Math.floor(100 * probability)}% sure`);

export class Episodes {
  /** `on` has the callbacks `open(place)` and `mark(rhythm)`. */
  constructor({ rhythms, clock }, on) {
    Object.assign(this, { rhythms, clock, on, place: 0, list: { first: 0, total: 0, episodes: [] } });
    rhythms.forEach(({ title, meaning, key, colour }, number) => {
      const parts = [element("span", { className: "meaning" }, title), element("kbd", {}, key)];
      $("rhythms").append(coloured(element("button", { title: meaning, onclick: () => on.mark(number) }, ...parts), colour));
    });
    $("kinds").append(new Option("", -1), ...rhythms.map((_, number) => new Option("", number)));
    $("kinds").onchange = ({ target }) => {
      target.blur();
      on.open(0);
    };
    $("earlier-episodes").onclick = () => on.open(this.list.first - this.list.page);
    $("later-episodes").onclick = () => on.open(this.list.first + this.list.page);
  }

  count({ episodes, unconfirmed }) {
    const [all, ...kinds] = $("kinds").options;
    all.text = `All rhythms: ${total(episodes).toLocaleString("en")}`;
    kinds.forEach((option, number) => {
      option.text = `${this.rhythms[number].title}: ${episodes[number].toLocaleString("en")}`;
      option.hidden = !episodes[number];
      if (option.hidden && option.selected) all.selected = true;
    });
    $("unconfirmed").textContent = `${total(unconfirmed).toLocaleString("en")} to check, the serious and doubtful first`;
  }

  /** Loads the part of the list around `place`, and gives the episode there. */
  async load(place = this.place) {
    const { page = 1 } = this.list;
    this.list = await get("agenda", { rhythm: $("kinds").value, first: place - (place % page) });
    const { first, total, episodes } = this.list;
    this.place = Math.max(first, Math.min(place, first + episodes.length - 1));
    $("earlier-episodes").hidden = $("later-episodes").hidden = total <= this.list.page;
    $("earlier-episodes").disabled = !first;
    $("later-episodes").disabled = first + episodes.length >= total;
    $("agenda").replaceChildren(...episodes.map((episode, row) => this.row(episode, first + row)));
    return episodes[this.place - first];
  }

  row(episode, place) {
    const { title, colour } = this.rhythms[episode.rhythm];
    const cells = [this.clock.full(episode.start), length(episode.stop - episode.start), pace(episode), sureness(episode)];
    const parts = [element("span", { className: "tag" }, title), ...cells.map((text) => element("span", {}, text))];
    return coloured(element("button", { onclick: () => this.on.open(place) }, ...parts), colour);
  }

  /** The place one step on. An episode that was just dealt with has left its place to the next. */
  beside(step) {
    const stayed = this.list.episodes[this.place - this.list.first]?.start === this.held?.start;
    return Math.max(0, this.place + (stayed || step < 0 ? step : 0));
  }

  /** Shows an episode, a stretch that has only a `start` and a `stop`, or nothing. */
  hold(held) {
    this.held = held;
    const isEpisode = held?.rhythm !== undefined;
    $("stretch-name").textContent = isEpisode ? "This episode" : "This stretch";
    $("stretch-note").textContent = isEpisode ? [pace(held), sureness(held)].filter(Boolean).join(" · ") : held ? "choose its rhythm" : "";
    $("stretch-times").textContent = held
      ? `${this.clock.full(held.start)} to ${this.clock.full(held.stop)} · ${length(held.stop - held.start)}`
      : "Drag along the rhythm band to select a stretch";
    $("confirm").disabled = !isEpisode;
    [...$("rhythms").children].forEach((button, number) => {
      button.ariaCurrent = number === held?.rhythm;
      button.disabled = !held;
    });
    [...$("agenda").children].forEach((row, number) => {
      const current = isEpisode && this.list.episodes[number].start === held.start;
      row.ariaCurrent = current;
      if (current && this.list.first + number === this.place) row.scrollIntoView({ block: "nearest" });
    });
  }
}
