// The ECG on its paper: a small square is 40 ms wide and as many pixels high.

import { floats, get } from "./api.js";
import { Calipers } from "./calipers.js";
import { HIGHLIGHT, INK, MUTED, blank, clamp, follow, painter, quantile, trace } from "./drawing.js";

const SQUARE_SECONDS = 0.04;
const [SHORTEST, USUAL, LONGEST] = [1.5, 9, 60];
const GAINS = [0.01, 0.1, 1.25, 2.5, 5, 10, 20, 40, 80, 1000];
/** From the top: the rhythm band, the labels, and the intervals. */
const [BAND, LABELS, HEAD, FOOT] = [18, 41, 55, 16];
const GRIP_PIXELS = 8;

export class Strip {
  /**
   * `on` has the callbacks `select(index)`, `add(time)`, `move(index, time)`, `pick(time)`, `sweep(stretch)`,
   * `swept(stretch)`, `resize(stretch)`, `view(from, to, gain, reading)` and `error(error)`.
   */
  constructor(canvas, about, labels, on) {
    Object.assign(this, { canvas, about, labels, on });
    this.centre = 0;
    this.seconds = USUAL;
    this.leads = [];
    this.gainSteps = 0;
    this.requests = 0;
    this.redraw = painter(canvas, () => this.draw());
    canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => this.piece && this.drag(event));
    canvas.addEventListener("mousemove", (event) => this.hover(event));
    canvas.addEventListener("mouseleave", () => (this.pointer = undefined));
  }

  get from() {
    return this.centre - this.seconds / 2;
  }

  /** The time under the mouse, or else in the middle of the paper. */
  get pointed() {
    return this.pointer ? this.timeAt(this.pointer) : this.centre;
  }

  /** Fetches the paper around a time, and gives a function that shows it with some `changes`. */
  async prepare(time, recentre) {
    const hidden = Math.abs(time - this.centre) > 0.42 * this.seconds;
    const centre = recentre || hidden ? time : this.centre;
    const piece = await this.fetch(centre);
    return (changes) => {
      this.requests++;
      this.mark({ centre, piece, levels: this.fit(piece, centre), moving: undefined, ...changes });
    };
  }

  /** Any of: the `beat` in hand, a stretch that is `held`, and the time of a `twin`. */
  mark(changes) {
    Object.assign(this, changes);
    this.redraw();
  }

  measure(wanted = !this.calipers) {
    this.mark({ calipers: wanted ? new Calipers(this) : undefined });
  }

  /** A screen to either side comes too, so that panning need not wait. */
  async fetch(centre) {
    const { fs, duration } = this.about;
    const sample = (screens) => Math.round(clamp(centre + screens * this.seconds, 0, duration) * fs);
    const piece = await get("strip", { start: sample(-1.5), stop: sample(1.5) });
    return { ...piece, leads: piece.leads.map(floats) };
  }

  /** Each lead's middle and range on screen, in millivolts. */
  fit(piece, centre) {
    const place = (screens) => Math.max(0, (centre + screens * this.seconds - piece.start) / piece.spacing);
    return piece.leads.map((lead) => {
      const seen = lead.subarray(place(-0.5), place(0.5));
      const [low, high] = [quantile(seen, 0.002), quantile(seen, 0.998)];
      return { middle: (low + high) / 2, range: high - low };
    });
  }

  async move(centre, seconds = this.seconds) {
    this.centre = clamp(centre, 0, this.about.duration);
    this.seconds = clamp(seconds, SHORTEST, LONGEST);
    this.redraw();
    const { start, stop, spacing } = this.piece;
    const reach = 0.8 * this.seconds;
    const covered =
      start <= Math.max(this.centre - reach, 0) && stop >= Math.min(this.centre + reach, this.about.duration - 0.1);
    const coarse = spacing * this.about.fs > 1.01 && stop - start > 6 * this.seconds;
    if ((covered && !coarse) || this.fetching) return;
    const request = ++this.requests;
    this.fetching = true;
    const piece = await this.fetch(this.centre).catch(this.on.error);
    this.fetching = false;
    if (piece && request === this.requests) {
      Object.assign(this, { piece, levels: this.fit(piece, this.centre) });
      this.move(this.centre);
    }
  }

  zoom(factor, pivot = this.centre) {
    const seconds = clamp(this.seconds * factor, SHORTEST, LONGEST);
    this.move(pivot + ((this.centre - pivot) * seconds) / this.seconds, seconds);
  }

  amplify(steps) {
    this.gainSteps = clamp(this.gainSteps + steps, -3, 3);
    this.redraw();
  }

  timeAt(event) {
    return clamp(this.from + (event.offsetX / this.canvas.clientWidth) * this.seconds, 0, this.about.duration);
  }

  x(time) {
    return ((time - this.from) / this.seconds) * this.canvas.clientWidth;
  }

  wheel(event) {
    event.preventDefault();
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      this.move(this.centre + (event.deltaX / this.canvas.clientWidth) * this.seconds);
    } else {
      this.zoom(Math.exp(event.deltaY / 500), this.timeAt(event));
    }
  }

  /** What a drag from here would take hold of. */
  gripAt(event) {
    const distance = (time) => Math.abs(this.x(time) - event.offsetX);
    const [beat] = this.piece.beats.toSorted((a, b) => distance(a.time) - distance(b.time));
    const [end] = this.held ? ["start", "stop"].sort((a, b) => distance(this.held[a]) - distance(this.held[b])) : [];
    if (this.calipers && event.offsetY > HEAD) return { cursor: "crosshair", calipers: true };
    if (end && distance(this.held[end]) < GRIP_PIXELS) return { cursor: "col-resize", end };
    if (event.offsetY < BAND || event.shiftKey) return { cursor: "text", sweeps: true };
    const onLabel = event.offsetY < LABELS && beat && distance(beat.time) < GRIP_PIXELS;
    return { cursor: onLabel ? "ew-resize" : "grab", beat, onLabel };
  }

  hover(event) {
    this.pointer = { offsetX: event.offsetX };
    if (this.piece && !event.buttons) this.canvas.style.cursor = this.gripAt(event).cursor;
  }

  drag(down) {
    const { canvas, centre, held, on } = this;
    const { calipers, end, sweeps, beat, onLabel } = this.gripAt(down);
    const time = this.timeAt(down);
    const anchor = end ? held[end === "start" ? "stop" : "start"] : time;
    const stretch = (event) => ({ start: Math.min(anchor, this.timeAt(event)), stop: Math.max(anchor, this.timeAt(event)) });
    const shifted = (event) => beat.time + this.timeAt(event) - time;
    const click = () => {
      if (down.offsetY < BAND) on.pick(time);
      else if (down.shiftKey) on.add(time);
      else if (beat && Math.abs(beat.time - time) < 1) on.select(beat.index);
      else if (!end) on.pick(time);
    };
    if (calipers) {
      this.calipers.drag(down);
    } else if (end || sweeps) {
      follow(down, { click, drag: (event) => on.sweep(stretch(event)), drop: (event) => (end ? on.resize : on.swept)(stretch(event)) });
    } else if (onLabel) {
      follow(down, { click, drag: (event) => this.mark({ moving: shifted(event) }), drop: (event) => on.move(beat.index, shifted(event)) });
    } else {
      follow(down, { click, drag: (event) => this.move(centre - ((event.clientX - down.clientX) / canvas.clientWidth) * this.seconds) });
    }
  }

  draw() {
    if (!this.piece) return;
    const { pen, width, height } = blank(this.canvas);
    const x = (time) => this.x(time);
    const square = (SQUARE_SECONDS / this.seconds) * width;
    const shade = ({ start, stop }, colour, top = 0, bottom = height) => {
      const [left, right] = [start, stop].map((time) => clamp(x(time), 0, width));
      pen.fillStyle = colour;
      pen.fillRect(left, top, right - left, bottom - top);
      return [left, right];
    };
    this.drawPaper(pen, width, height, x, square);
    this.drawRhythms(pen, shade);
    const half = Math.max(4 / square, 3) * SQUARE_SECONDS;
    const time = this.twin ?? (this.held ? undefined : this.beat?.time);
    if (time !== undefined) shade({ start: time - half, stop: time + half }, `${HIGHLIGHT}30`, BAND);
    if (this.held) shade(this.held, `${HIGHLIGHT}30`, BAND, this.held.rhythm === undefined ? height : HEAD);
    const gain = this.drawLeads(pen, width, height, x, square);
    this.drawBeats(pen, x, square);
    this.drawHandles(pen, height, x);
    const reading = this.calipers?.draw(pen, HEAD, height - FOOT, gain * square);
    this.on.view(this.from, this.from + this.seconds, gain, reading);
  }

  drawRhythms(pen, shade) {
    pen.font = "600 11px system-ui, sans-serif";
    for (const episode of this.piece.episodes) {
      const { name, title, colour } = this.about.rhythms[episode.rhythm];
      if (name === "unreadable") shade(episode, "#8a96a533");
      const [left, right] = shade(episode, name === "sinus" ? "#cfe3d3" : colour, 0, BAND);
      const text = episode.confirmed ? `${title} ✓` : title;
      pen.fillStyle = name === "sinus" ? INK : "#fff";
      if (right - left > pen.measureText(text).width + 14) pen.fillText(text, left + 10, 13);
    }
  }

  drawHandles(pen, height, x) {
    pen.fillStyle = HIGHLIGHT;
    for (const time of this.held ? [this.held.start, this.held.stop] : []) {
      pen.fillRect(x(time) - 1, 0, 2, height);
      pen.beginPath();
      pen.roundRect(x(time) - 5, (HEAD + height - FOOT) / 2 - 14, 10, 28, 4);
      pen.fill();
    }
    if (this.moving !== undefined) pen.fillRect(x(this.moving) - 1, BAND, 2, height);
    pen.font = "700 14px system-ui, sans-serif";
    if (this.twin !== undefined) pen.fillText("?", x(this.twin), BAND + 17);
  }

  drawPaper(pen, width, height, x, square) {
    pen.fillStyle = "#fffafa";
    pen.fillRect(0, 0, width, height);
    for (const [squares, colour] of [[1, "#f9e3e3"], [5, "#efbcbc"], [25, "#e59f9f"]]) {
      const gap = squares * square;
      if (gap < 3.5) continue;
      pen.fillStyle = colour;
      for (let left = x(0) % gap; left < width; left += gap) pen.fillRect(Math.round(left), HEAD, 1, height);
      if (squares > 5) continue;
      for (let top = HEAD; top < height; top += gap) pen.fillRect(0, Math.round(top), width, 1);
    }
    pen.fillStyle = MUTED;
    const every = [1, 2, 5, 10].find((seconds) => seconds * 25 * square > 90) ?? 20;
    const last = Math.min(this.from + this.seconds, this.about.duration);
    for (const time of this.about.clock.ticks(Math.max(this.from, 0), last, every)) {
      pen.fillText(this.about.clock.short(time), x(time) + 4, height - 4);
    }
  }

  /** Returns the gain in millimetres a millivolt: the usual 10 unless the leads need another. */
  drawLeads(pen, width, height, x, square) {
    const { start, spacing, leads } = this.piece;
    const lane = (height - HEAD - FOOT) / this.leads.length;
    const range = Math.max(...this.leads.map((lead) => this.levels[lead].range));
    const fits = (gain) => gain * range * square <= 1.15 * lane && (gain <= 10 || gain * range <= 12);
    const step = Math.max(0, GAINS.findLastIndex(fits));
    const gain = GAINS[clamp(step + this.gainSteps, 0, GAINS.length - 1)];
    const [first, last] = [0, this.seconds].map((on) => Math.floor((this.from + on - start) / spacing));
    this.leads.forEach((lead, row) => {
      const y = (millivolts) => HEAD + (row + 0.5) * lane - (millivolts - this.levels[lead].middle) * gain * square;
      pen.strokeStyle = INK;
      pen.lineWidth = this.seconds > 20 ? 1 : 1.4;
      trace(pen, leads[lead], (index) => x(start + index * spacing), y, first, last + 2);
      pen.fillStyle = INK;
      pen.font = "600 12px system-ui, sans-serif";
      pen.fillText(this.about.leads[lead], 8, HEAD + row * lane + 16, width / 4);
    });
    return gain;
  }

  /** Labels, boxed where the user gave them, and the milliseconds between beats. */
  drawBeats(pen, x, square) {
    pen.textAlign = "center";
    let earlier;
    for (const beat of this.piece.beats) {
      const label = this.labels[beat.label];
      const [left, size] = [x(beat.time), square > 1.6 ? 14 : 10];
      pen.font = `700 ${size}px system-ui, sans-serif`;
      pen.fillStyle = label.colour;
      if (beat.given) {
        const half = pen.measureText(label.name).width / 2 + size / 3;
        pen.beginPath();
        pen.roundRect(left - half, BAND + 17 - size, 2 * half, size + 5, 5);
        pen.fill();
        pen.fillStyle = "#fff";
      }
      pen.fillText(label.name, left, BAND + 17);
      if (label.value === "") continue;
      const broken = earlier && this.piece.breaks.some(([start, stop]) => start < beat.time && stop > earlier.time);
      if (earlier && !broken && left - x(earlier.time) > 34) {
        pen.font = "11px system-ui, sans-serif";
        pen.fillStyle = MUTED;
        pen.fillText(Math.round(1000 * (beat.time - earlier.time)), (left + x(earlier.time)) / 2, HEAD - 5);
      }
      earlier = beat;
    }
  }
}
