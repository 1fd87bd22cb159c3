// Times as they are shown and typed: clock times if the recording has a start, else elapsed ones.

const DAY = 86400;

/** Seconds as hours, minutes and seconds. */
export function elapsed(seconds) {
  const whole = Math.floor(seconds + 1e-6);
  const two = (number) => String(Math.floor(number) % 60).padStart(2, "0");
  return `${Math.floor(whole / 3600)}:${two(whole / 60)}:${two(whole)}`;
}

export function length(seconds) {
  const whole = Math.round(seconds);
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
}

export class Clock {
  /** `start` is in seconds after midnight, or null. */
  constructor({ start, duration }) {
    Object.assign(this, { known: start !== null, start: start ?? 0, duration });
  }

  short(seconds) {
    return this.known ? elapsed((this.start + seconds) % DAY).padStart(8, "0") : elapsed(seconds);
  }

  /** With the day, where one time of day can come twice. */
  full(seconds) {
    const day = this.known && this.duration > DAY ? `day ${Math.floor((this.start + seconds) / DAY) + 1} ` : "";
    return day + this.short(seconds);
  }

  /** The times between two others that are round multiples of `every` seconds on this clock. */
  *ticks(from, to, every) {
    for (let time = Math.ceil((this.start + from) / every) * every - this.start; time < to; time += every) yield time;
  }

  /** The seconds from the start that "14:30", "14:30:05" or "day 2 14:30" means. */
  parse(text) {
    const [, day, digits] = /^\s*(?:(?:day\s*)?(\d+)[\s,]+)?(\d+(?::[0-5]?\d){1,2}(?:\.\d+)?)\s*$/i.exec(text) ?? [];
    if (!digits) throw new Error(`Type a time such as ${this.full(this.duration / 2)}`);
    const parts = digits.split(":").map(Number);
    // Two numbers are hours and minutes, but for the elapsed time of a recording under an hour.
    if (parts.length < 3) parts[this.known || this.duration >= 3600 ? "push" : "unshift"](0);
    let seconds = (day ? day - 1 : 0) * DAY + 3600 * parts[0] + 60 * parts[1] + parts[2] - this.start;
    if (this.known && !day && seconds <= -1) seconds += DAY;
    if (seconds <= -1 || seconds > this.duration) {
      throw new Error(`The recording runs from ${this.full(0)} to ${this.full(this.duration)}`);
    }
    return Math.max(seconds, 0);
  }
}
