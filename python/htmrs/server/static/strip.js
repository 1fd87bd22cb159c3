// The ECG on its paper: a small square is 40 ms wide and as many pixels high.

import { floats, get } from "./api.js";
import { HIGHLIGHT, INK, MUTED, blank, clamp, clock, painter, quantile, trace } from "./drawing.js";

const SQUARE_SECONDS = 0.04;
const [SHORTEST, USUAL, LONGEST] = [1.5, 9, 60];
const GAINS = [0.01, 0.1, 1.25, 2.5, 5, 10, 20, 40, 80, 1000];
const [HEAD, FOOT] = [38, 16];

export class Strip {
  /** `on` has the callbacks `select(index)`, `add(time)`, `view(from, to, gain)` and `error(error)`. */
  constructor(canvas, about, labels, on) {
    Object.assign(this, { canvas, about, labels, on });
    this.centre = 0;
    this.seconds = USUAL;
    this.leads = [];
    this.gainSteps = 0;
    this.requests = 0;
    this.redraw = painter(canvas, () => this.draw());
    canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => this.drag(event));
  }

  get from() {
    return this.centre - this.seconds / 2;
  }

  /** Fetches the paper around a beat, and gives a function that shows it. */
  async prepare(beat, recentre) {
    const hidden = Math.abs(beat.time - this.centre) > 0.42 * this.seconds;
    const centre = recentre || hidden ? beat.time : this.centre;
    const piece = await this.fetch(centre);
    return () => {
      Object.assign(this, { beat, centre, piece, levels: this.fit(piece, centre) });
      this.requests++;
      this.redraw();
    };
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
      this.piece = piece;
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
    return this.from + (event.offsetX / this.canvas.clientWidth) * this.seconds;
  }

  wheel(event) {
    event.preventDefault();
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      this.move(this.centre + (event.deltaX / this.canvas.clientWidth) * this.seconds);
    } else {
      this.zoom(Math.exp(event.deltaY / 500), this.timeAt(event));
    }
  }

  drag(down) {
    const { canvas, centre } = this;
    let moved = false;
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (event) => {
      const pixels = event.clientX - down.clientX;
      moved ||= Math.abs(pixels) > 4;
      if (moved) this.move(centre - (pixels / canvas.clientWidth) * this.seconds);
    };
    canvas.onlostpointercapture = () => {
      canvas.onpointermove = null;
      const distance = (beat) => Math.abs(beat.time - this.timeAt(down));
      const [nearest] = this.piece.beats.toSorted((a, b) => distance(a) - distance(b));
      if (moved) return;
      if (down.shiftKey) this.on.add(this.timeAt(down));
      else if (nearest) this.on.select(nearest.index);
    };
  }

  draw() {
    if (!this.piece) return;
    const { pen, width, height } = blank(this.canvas);
    const x = (time) => ((time - this.from) / this.seconds) * width;
    const square = (SQUARE_SECONDS / this.seconds) * width;
    this.drawPaper(pen, width, height, x, square);
    pen.fillStyle = "#8a96a533";
    for (const [start, stop] of this.about.unreadable) {
      const [left, right] = [start, stop].map((time) => clamp(x(time), 0, width));
      pen.fillRect(left, 0, right - left, height);
    }
    const half = Math.max(4, 3 * square);
    pen.fillStyle = `${HIGHLIGHT}30`;
    pen.fillRect(x(this.beat.time) - half, 0, 2 * half, height);
    const gain = this.drawLeads(pen, width, height, x, square);
    this.drawBeats(pen, x, square);
    this.on.view(this.from, this.from + this.seconds, gain);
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
    for (let time = Math.max(0, Math.ceil(this.from / every) * every); time < last; time += every) {
      pen.fillText(clock(time), x(time) + 4, height - 4);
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
        pen.roundRect(left - half, 17 - size, 2 * half, size + 5, 5);
        pen.fill();
        pen.fillStyle = "#fff";
      }
      pen.fillText(label.name, left, 17);
      if (label.value === "") continue;
      const broken = earlier && this.about.unreadable.some(([start, stop]) => start < beat.time && stop > earlier.time);
      if (earlier && !broken && left - x(earlier.time) > 34) {
        pen.font = "11px system-ui, sans-serif";
        pen.fillStyle = MUTED;
        pen.fillText(Math.round(1000 * (beat.time - earlier.time)), (left + x(earlier.time)) / 2, 32);
      }
      earlier = beat;
    }
  }
}
