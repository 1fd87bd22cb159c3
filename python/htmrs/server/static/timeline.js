// The whole recording: the rhythms, the heart rate, and a lane for each label but the commonest.

import { HIGHLIGHT, INK, MUTED, blank, clamp, follow, largest, painter, trace } from "./drawing.js";

const [LEFT, RIGHT, TOP, FOOT, LANE, BAND] = [58, 12, 8, 17, 10, 9];
const MOST_LANES = 5;
const TICKS = [1, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400];

export class Timeline {
  /** `on` has `visit(time, label)`, with a label's number in its lane, `sweep(stretch)` and `swept(stretch)`. */
  constructor(canvas, about, labels, on) {
    Object.assign(this, { canvas, about, labels, view: [0, 0] });
    this.redraw = painter(canvas, () => this.draw());
    const timeAt = (event) => clamp((event.offsetX - LEFT) / (canvas.clientWidth - LEFT - RIGHT), 0, 1) * about.duration;
    const visit = (event) => on.visit(timeAt(event), this.lanes[Math.floor((event.offsetY - this.lanesTop) / LANE)]);
    canvas.onpointerdown = (down) => {
      const stretch = (event) => ({ start: Math.min(timeAt(down), timeAt(event)), stop: Math.max(timeAt(down), timeAt(event)) });
      if (!this.state) return;
      if (down.shiftKey) follow(down, { drag: (event) => on.sweep(stretch(event)), drop: (event) => on.swept(stretch(event)) });
      else follow(down, { click: () => visit(down), drag: visit, drop: visit });
    };
  }

  get lanesTop() {
    return this.canvas.clientHeight - FOOT - LANE * this.lanes.length;
  }

  show(state) {
    const { counts } = state;
    this.state = state;
    this.lanes = [...counts.keys()].filter((label) => counts[label] && label !== largest(counts)).slice(0, MOST_LANES);
    this.redraw();
  }

  mark(changes) {
    Object.assign(this, changes);
    this.redraw();
  }

  draw() {
    if (!this.state) return;
    const { pen, width, height } = blank(this.canvas);
    const { duration, clock, rhythms } = this.about;
    const x = (time) => LEFT + (time / duration) * (width - LEFT - RIGHT);
    const bin = (index) => x((index / this.state.rates.length) * duration);
    const band = (from, to) => pen.fillRect(x(from), TOP, x(to) - x(from), height - TOP - FOOT);

    const every = TICKS.find((seconds) => x(seconds) - LEFT > 80) ?? duration;
    for (const time of clock.ticks(0, duration, every)) {
      pen.fillStyle = "#e8ecf0";
      pen.fillRect(Math.round(x(time)), TOP, 1, height - TOP - 4);
      pen.fillStyle = MUTED;
      if (x(time) < width - 56) pen.fillText(clock.short(time), x(time) + 4, height - 4);
    }
    this.state.band.forEach((rhythm, index) => {
      const { name, colour } = rhythms[rhythm];
      pen.fillStyle = name === "sinus" ? "#cfe3d3" : colour;
      pen.fillRect(Math.floor(bin(index)), TOP, Math.ceil(bin(index + 1) - bin(index)) + 1, BAND);
    });
    pen.fillStyle = `${HIGHLIGHT}33`;
    if (this.held) band(this.held.start, this.held.stop);
    this.drawRate(pen, bin);
    this.drawLanes(pen, bin);

    const [left, right] = this.view.map((time) => x(clamp(time, 0, duration)));
    pen.strokeStyle = HIGHLIGHT;
    pen.lineWidth = 2;
    pen.strokeRect(left - 1, TOP - 3, right - left + 2, height - TOP - FOOT + 4);
  }

  drawRate(pen, bin) {
    const { rates } = this.state;
    const known = rates.filter(Number.isFinite);
    if (!known.length) return;
    const low = Math.floor(Math.min(...known) / 10) * 10;
    const high = Math.floor(Math.max(...known) / 10) * 10 + 10;
    const top = TOP + BAND + 3;
    const y = (rate) => top + ((high - rate) / (high - low)) * (this.lanesTop - top - 5);
    pen.strokeStyle = INK;
    pen.lineWidth = 1.1;
    trace(pen, rates, (index) => bin(index + 0.5), y);
    pen.textAlign = "right";
    pen.fillStyle = MUTED;
    pen.fillText(`${high}/min`, LEFT - 6, top + 5);
    pen.fillText(low, LEFT - 6, y(low));
  }

  drawLanes(pen, bin) {
    const { timeline } = this.state;
    pen.textAlign = "right";
    pen.font = "700 10px system-ui, sans-serif";
    this.lanes.forEach((label, lane) => {
      const top = this.lanesTop + lane * LANE;
      const most = Math.max(...timeline.map((counts) => counts[label]));
      pen.fillStyle = this.labels[label].colour;
      pen.fillText(this.labels[label].name, LEFT - 6, top + 8, LEFT - 8);
      timeline.forEach((counts, index) => {
        const tall = counts[label] && 2 + (LANE - 3) * Math.sqrt(counts[label] / most);
        pen.fillRect(bin(index), top + LANE - 1 - tall, Math.max(1.2, bin(index + 1) - bin(index) - 0.3), tall);
      });
    });
  }
}
