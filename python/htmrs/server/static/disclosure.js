// Full disclosure: minutes of one lead, row under row.

import { floats, get } from "./api.js";
import { $, HIGHLIGHT, INK, MUTED, blank, clamp, follow, largest, painter, quantile, trace } from "./drawing.js";

const [ROWS, LEFT, RIGHT] = [10, 66, 10];
/** A beat's colour reaches this many seconds to each side. */
const BEAT_REACH = 0.16;

/** `values` less their mean over the `reach` to each side, so that drift does not cross the rows. */
function levelled(values, reach) {
  const [sums, counts] = [0, 0].map(() => new Float64Array(values.length + 1));
  values.forEach((value, index) => {
    sums[index + 1] = sums[index] + (value || 0);
    counts[index + 1] = counts[index] + Number.isFinite(value);
  });
  return values.map((value, index) => {
    const [first, last] = [Math.max(index - reach, 0), Math.min(index + reach + 1, values.length)];
    return value - (sums[last] - sums[first]) / (counts[last] - counts[first]);
  });
}

export class Disclosure {
  /** `on` has the callbacks `visit(time)`, `sweep(stretch)`, `swept(stretch)` and `reload()`. */
  constructor(canvas, about, labels, on) {
    Object.assign(this, { canvas, about, labels, view: [0, 0] });
    this.redraw = painter(canvas, () => this.draw());
    $("disclosed-lead").append(...about.leads.map((name, number) => new Option(name, number)));
    $("disclosed-lead").onchange = $("minutes").onchange = ({ target }) => {
      target.blur();
      on.reload();
    };
    canvas.onpointerdown = (down) => {
      const stretch = (event) => {
        const [start, stop] = [down, event].map((own) => this.timeAt(own)).sort((a, b) => a - b);
        return { start, stop };
      };
      follow(down, { click: () => on.visit(this.timeAt(down)), drag: (event) => on.sweep(stretch(event)), drop: (event) => on.swept(stretch(event)) });
    };
  }

  get seconds() {
    return Math.min(60 * $("minutes").value, Math.ceil(this.about.duration / ROWS) * ROWS);
  }

  /** Loads the page that holds `time`. */
  async load(time, counts) {
    const { fs, duration, clock } = this.about;
    const from = Math.floor(clamp(time, 0, duration - 0.1) / this.seconds) * this.seconds;
    const [start, stop] = [from, Math.min(from + this.seconds, duration)].map((own) => Math.round(own * fs));
    const piece = await get("strip", { start, stop });
    const values = levelled(floats(piece.leads[$("disclosed-lead").value]), Math.round(0.75 / piece.spacing));
    const [low, high] = [quantile(values, 0.002), quantile(values, 0.998)];
    Object.assign(this, { piece, values, low, high, row: this.seconds / ROWS, usual: largest(counts) });
    $("disclosed").textContent = `${clock.full(piece.start)} to ${clock.full(piece.stop)}`;
    this.redraw();
  }

  mark(changes) {
    Object.assign(this, changes);
    this.redraw();
  }

  timeAt({ offsetX, offsetY }) {
    const row = clamp(Math.floor((offsetY / this.canvas.clientHeight) * ROWS), 0, ROWS - 1);
    const share = clamp((offsetX - LEFT) / (this.canvas.clientWidth - LEFT - RIGHT), 0, 1);
    return Math.min(this.piece.start + (row + share) * this.row, this.piece.stop);
  }

  draw() {
    if (!this.piece || !this.canvas.clientWidth) return;
    const { pen, width, height } = blank(this.canvas);
    for (let row = 0; row < ROWS && this.piece.start + row * this.row < this.piece.stop; row++) {
      this.drawRow(pen, this.piece.start + row * this.row, width, (row * height) / ROWS, height / ROWS);
    }
  }

  drawRow(pen, from, width, top, tall) {
    const { piece, values, low, high, row } = this;
    const x = (time) => LEFT + clamp((time - from) / row, 0, 1) * (width - LEFT - RIGHT);
    const y = (millivolts) => top + tall / 2 - clamp((millivolts - (low + high) / 2) / (high - low || 1), -0.8, 0.8) * 0.92 * tall;
    const place = (time) => Math.round((clamp(time, from, from + row) - piece.start) / piece.spacing);
    const stroke = (start, stop, strokeStyle, lineWidth) => {
      Object.assign(pen, { strokeStyle, lineWidth });
      trace(pen, values, (index) => x(piece.start + index * piece.spacing), y, place(start), place(stop));
    };
    const shade = ({ start, stop }, colour) => {
      pen.fillStyle = colour;
      pen.fillRect(x(start), top, x(stop) - x(start), tall);
    };
    const shown = piece.episodes.filter(({ start, stop, rhythm }) => x(stop) > x(start) && this.about.rhythms[rhythm].name !== "sinus");
    for (const episode of shown) shade(episode, `${this.about.rhythms[episode.rhythm].colour}17`);
    if (this.held && this.held.rhythm === undefined) shade(this.held, `${HIGHLIGHT}55`);
    stroke(from, from + row, INK, 0.7);
    for (const { time, label } of piece.beats) {
      const odd = label !== this.usual && this.labels[label].value && time > from && time < from + row;
      if (odd) stroke(time - BEAT_REACH, time + BEAT_REACH, this.labels[label].colour, 1.3);
    }
    pen.font = "700 10px system-ui, sans-serif";
    for (const { start, stop, rhythm } of shown) {
      const { title, colour } = this.about.rhythms[rhythm];
      const wide = pen.measureText(title).width + 4;
      if (wide > x(stop) - x(start)) continue;
      pen.fillStyle = colour;
      pen.fillRect(x(start), top, wide, 11);
      pen.fillStyle = "#fff";
      pen.fillText(title, x(start) + 2, top + 9);
    }
    const [left, right] = this.view.map(x);
    Object.assign(pen, { strokeStyle: HIGHLIGHT, lineWidth: 2, fillStyle: MUTED, font: "11px system-ui, sans-serif" });
    if (right > left) pen.strokeRect(left, top + 1, right - left, tall - 2);
    pen.fillText(this.about.clock.short(from), 8, top + tall / 2 + 4);
  }
}
