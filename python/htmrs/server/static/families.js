// Families: a gallery of them all, and one with its members overlaid.

import { floats, get } from "./api.js";
import { $, INK, MUTED, blank, count, element, largest, painter, quantile, tag, total, trace } from "./drawing.js";

const [IN_A_THUMBNAIL, IN_THE_OVERLAY] = [5, 40];

/** Draws the leads of `beats` side by side, or one above another, and `foremost` on top. */
function overlay(canvas, beats, foremost, leads, colour, names) {
  const { pen, width, height } = blank(canvas);
  const extremes = leads.map((lead) => {
    const ends = (pick) => beats.map((beat) => quantile(beat[lead], pick));
    const low = Math.min(quantile(ends(0), 0.1), quantile(foremost[lead], 0));
    return [low, Math.max(quantile(ends(1), 0.9), quantile(foremost[lead], 1))];
  });
  const [paneWidth, paneHeight] = names ? [width / leads.length, height] : [width, height / leads.length];
  const gain = (0.88 * paneHeight) / Math.max(1e-6, ...extremes.map(([low, high]) => high - low));
  leads.forEach((lead, pane) => {
    const [left, top, margin] = names ? [pane * paneWidth, 0, 12] : [0, pane * paneHeight, 2];
    const middle = (extremes[pane][0] + extremes[pane][1]) / 2;
    const x = (index) => left + margin + (index / foremost[lead].length) * (paneWidth - 2 * margin);
    const y = (millivolts) => top + paneHeight / 2 - (millivolts - middle) * gain;
    Object.assign(pen, { strokeStyle: colour, lineWidth: 1, globalAlpha: Math.min(0.35, 7 / beats.length) });
    for (const beat of beats) trace(pen, beat[lead], x, y);
    Object.assign(pen, { strokeStyle: "#fff", lineWidth: 4, globalAlpha: 1 });
    if (names) trace(pen, foremost[lead], x, y);
    Object.assign(pen, { strokeStyle: names ? INK : colour, lineWidth: names ? 1.8 : 1.2 });
    trace(pen, foremost[lead], x, y);
    pen.fillStyle = MUTED;
    if (names) pen.fillText(names[lead], left + margin, 12, paneWidth / 2);
  });
}

export class Families {
  /** `on` has the callbacks `select(index)` and `error(error)`. */
  constructor(about, labels, on) {
    Object.assign(this, { about, labels, on, leads: [], filter: -1, fetched: new Map() });
    this.redraw = painter($("overlay"), () => this.drawOverlay());
    // Only the thumbnails in sight are read from the recording.
    this.inSight = new Set();
    this.watcher = new IntersectionObserver((entries) => {
      for (const { target, isIntersecting } of entries) {
        const number = this.tiles.indexOf(target);
        if (number < 0) continue;
        this.inSight[isIntersecting ? "add" : "delete"](number);
        if (isIntersecting) this.drawThumbnail(number).catch(on.error);
      }
    });
    this.tiles = [];
    this.filters = [{ name: "All" }, ...labels].map(({ name }, place) =>
      element("button", { onclick: () => this.show(this.state, place - 1) }, name),
    );
    $("filters").append(...this.filters);
  }

  /** A tile for each family. They come and go with the beats that are added. */
  fitTiles(typical) {
    while (this.tiles.length > typical.length) {
      this.tiles.pop().remove();
      this.inSight.delete(this.tiles.length);
      this.fetched.clear();
    }
    for (const beat of typical.slice(this.tiles.length)) {
      const parts = ["caption", "makeup"].map((className) => element("span", { className }));
      const tile = element("button", { onclick: () => this.on.select(beat) }, parts[0], element("canvas"), parts[1]);
      this.tiles.push(tile);
      this.watcher.observe(tile);
      $("gallery").append(tile);
    }
  }

  /** The family's typical beat and then some members, each as a list of leads. */
  async members(number, most) {
    const key = `${number} ${most}`;
    if (!this.fetched.has(key)) {
      const beats = await get("family", { number, count: most });
      this.fetched.set(key, beats.map((leads) => leads.map(floats)));
    }
    return this.fetched.get(key);
  }

  labelOf(number) {
    return this.labels[largest(this.state.families[number])];
  }

  show(state, filter = this.filter) {
    if (filter !== this.filter) $("gallery").scrollTop = 0;
    this.state = state;
    this.fitTiles(state.typical);
    this.filter = state.counts[filter] ? filter : -1;
    this.filters.forEach((button, place) => {
      button.ariaPressed = place - 1 === this.filter;
      button.hidden = state.counts[place - 1] === 0;
    });
    this.tiles.forEach((tile, number) => {
      const [counts, size] = [state.families[number], total(state.families[number])];
      const done = state.given[number] === size ? "✓ " : "";
      let before = 0;
      const stops = counts.map((beats, label) => `${this.labels[label].colour} 0 ${(100 * (before += beats)) / size}%`);
      tile.hidden = counts[this.filter] === 0;
      tile.style.order = -(counts[this.filter] ?? 0);
      tile.firstChild.replaceChildren(tag(this.labelOf(number)), done + size.toLocaleString("en"));
      tile.lastChild.style.background = `linear-gradient(90deg, ${stops})`;
    });
    for (const number of this.inSight) this.drawThumbnail(number).catch(this.on.error);
  }

  async select(beat) {
    const tile = this.tiles[beat.family];
    this.tiles.forEach((other) => (other.ariaCurrent = other === tile));
    if (beat.family !== this.beat?.family) {
      const gallery = $("gallery");
      const top = tile.offsetTop - gallery.scrollTop;
      if (top < 0 || top + tile.offsetHeight > gallery.clientHeight) gallery.scrollTop = tile.offsetTop - 2;
      this.overlaid = [];
    }
    this.beat = beat;
    const counts = this.state.families[beat.family];
    $("family-name").textContent = `Its family: ${count(total(counts), "beat")}`;
    $("family-makeup").textContent = this.labels
      .flatMap(({ name }, label) => (counts[label] ? `${counts[label].toLocaleString("en")} ${name}` : []))
      .join(" · ");
    this.redraw();
    const members = await this.members(beat.family, IN_THE_OVERLAY);
    if (beat === this.beat) this.overlaid = members.slice(1);
    this.redraw();
  }

  drawOverlay() {
    if (!this.tiles[this.beat?.family]) return;
    const { colour } = this.labelOf(this.beat.family);
    overlay($("overlay"), this.overlaid, this.beat.shape.map(floats), this.leads, colour, this.about.leads);
  }

  async drawThumbnail(number) {
    const [typical, ...others] = await this.members(number, IN_A_THUMBNAIL);
    const canvas = this.tiles[number]?.querySelector("canvas");
    if (canvas) overlay(canvas, others, typical, this.leads.slice(0, 2), this.labelOf(number).colour);
  }
}
