// What the page's pictures and panels share.

export const INK = "#1d2733";
export const MUTED = "#5b6775";
export const HIGHLIGHT = "#e0a100";

export const $ = (id) => document.getElementById(id);

/** Strings among the children become text, never markup. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function coloured(made, colour) {
  made.style.setProperty("--colour", colour);
  return made;
}

export const tag = (label) => coloured(element("span", { className: "tag" }, label.name), label.colour);

export const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

export const count = (number, one, many = `${one}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

export const largest = (numbers) => numbers.indexOf(Math.max(...numbers));

/** The value that `share` of the known `values` lie below. */
export function quantile(values, share) {
  const known = Float32Array.from(values).filter(Number.isFinite).sort();
  return known[Math.round(share * (known.length - 1))] ?? 0;
}

/** A blank canvas that is sharp on any screen, with its size in the page's pixels. */
export function blank(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.lineJoin = "round";
  pen.font = "11px system-ui, sans-serif";
  return { pen, width, height };
}

/** Strokes `values` at the places that `x` and `y` give, lifting the pen over gaps. */
export function trace(pen, values, x, y, first = 0, last = values.length) {
  pen.beginPath();
  let down = false;
  for (let index = Math.max(first, 0); index < Math.min(last, values.length); index++) {
    const known = Number.isFinite(values[index]);
    if (known) pen[down ? "lineTo" : "moveTo"](x(index), y(values[index]));
    down = known;
  }
  pen.stroke();
}

/** Follows a pointer from when it is `down`. It ends in a `click`, or else in a `drop` after each `drag`. */
export function follow(down, { click, drag, drop }) {
  if (down.button !== 0) return;
  const { target } = down;
  let last;
  target.setPointerCapture(down.pointerId);
  target.onpointermove = (event) => {
    if (last || Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 4) drag?.((last = event));
  };
  target.onlostpointercapture = () => {
    target.onpointermove = null;
    if (last) drop?.(last);
    else click?.();
  };
}

/** Has `draw` run before the next frame, once however often it is asked, and after a resize. */
export function painter(canvas, draw) {
  let frame;
  const ask = () => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(draw);
  };
  new ResizeObserver(ask).observe(canvas);
  return ask;
}
