// Calipers on the paper. Their span is marched out to both sides, to show whether waves keep time.

import { follow } from "./drawing.js";

const COLOUR = "#0b63c5";
const GRIP_PIXELS = 7;

export class Calipers {
  constructor(strip) {
    this.strip = strip;
  }

  /** A drag from a leg moves that leg, and one from elsewhere measures afresh. */
  drag(down) {
    const { strip } = this;
    const point = (event) => ({ time: strip.timeAt(event), y: event.offsetY });
    const gripped = this.legs?.findIndex(({ time }) => Math.abs(strip.x(time) - down.offsetX) < GRIP_PIXELS) ?? -1;
    const fixed = gripped < 0 ? point(down) : this.legs[1 - gripped];
    const drag = (event) => {
      this.legs = [fixed, point(event)];
      strip.redraw();
    };
    follow(down, { drag });
  }

  /** Draws them between `top` and `bottom`, and returns what they read. */
  draw(pen, top, bottom, pixelsAMillivolt) {
    if (!this.legs) return "Drag on the paper to measure";
    const [one, other] = this.legs;
    const seconds = Math.abs(other.time - one.time);
    const [left, right] = this.legs.map(({ time }) => this.strip.x(time)).sort((a, b) => a - b);
    pen.fillStyle = `${COLOUR}55`;
    for (let x = left % (right - left); right - left > 12 && x < pen.canvas.clientWidth; x += right - left) {
      for (let y = top; y < bottom; y += 8) pen.fillRect(x - 0.5, y, 1, 4);
    }
    pen.fillStyle = COLOUR;
    for (const x of [left, right]) pen.fillRect(x - 0.75, top, 1.5, bottom - top);
    for (const { y } of this.legs) pen.fillRect(left, y - 0.5, right - left, 1);
    const rate = seconds >= 0.1 ? ` · ${Math.round(60 / seconds)}/min` : "";
    return `${Math.round(1000 * seconds)} ms${rate} · ${(Math.abs(other.y - one.y) / pixelsAMillivolt).toFixed(2)} mV`;
  }
}
