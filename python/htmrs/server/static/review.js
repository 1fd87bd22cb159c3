// Starts the page: builds its controls, and joins them and the pictures to their actions.

import { get } from "./api.js";
import { add, exportAll, label, mark, move, resize, undo } from "./corrections.js";
import { $, coloured, element, tag } from "./drawing.js";
import { KEYS, RHYTHM_KEYS, TWIN_KEYS, goToTyped, press } from "./keys.js";
import { ask, go, hold, inSight, open, pick, reload, select, show, skip, sweep, visit } from "./navigation.js";
import { about, act, clock, complain, disclosure, families, labels, on, page, strip, timeline } from "./page.js";

const LEADS_AT_ONCE = 3;
const POLL_MILLISECONDS = 2000;

function showLeads(first) {
  strip.leads = families.leads = [...about.leads.keys()].slice(first, first + LEADS_AT_ONCE);
}

function build() {
  $("name").textContent = about.name;
  $("time").placeholder = clock.known ? "clock time" : "elapsed time";
  labels.forEach((own, number) => {
    const button = (title, onclick, ...children) => coloured(element("button", { title, onclick }, ...children), own.colour);
    const span = (className, text = "") => element("span", { className }, text);
    const key = () => (own.key ? element("kbd", {}, own.key) : "");
    const called = own.meaning || own.name;
    $("counts").append(button(`Go to the next: ${called}`, () => go(1, { label: number }), tag(own), span("count")));
    $("labels").append(button(called, () => label(number), tag(own), span("meaning", own.meaning), span("belief"), key()));
    $("family-labels").append(button(`The whole family: ${called}`, () => label(number, true), own.name));
    if (own.value) $("label-keys").append(key(), " ");
  });
  for (let first = 0; first < about.leads.length; first += LEADS_AT_ONCE) {
    $("leads").append(new Option(about.leads.slice(first, first + LEADS_AT_ONCE).join(", "), first));
  }
  $("leads").hidden = about.leads.length <= LEADS_AT_ONCE;
  $("leads").onchange = ({ target }) => {
    showLeads(Number(target.value));
    target.blur();
    act(reload);
  };
  showLeads(0);
}

function connect() {
  const sweeping = { sweep, swept: (stretch) => act(() => hold(stretch.stop > stretch.start ? stretch : page.held, inSight(stretch))) };
  Object.assign(on.strip, sweeping, {
    select: (index) => act(() => select(index)),
    add,
    move,
    pick: (time) => act(() => pick(time, strip.centre)),
    resize,
    error: complain,
    view(from, to, gain, reading) {
      for (const picture of [timeline, disclosure]) picture.mark({ view: [from, to] });
      const unit = about.estimatedUnit;
      const assumed = unit === "arbitrary" ? ", but the true scale is unknown" : unit ? `, if the file is in ${unit}` : "";
      $("scale").textContent = `${(to - from).toFixed(1)} s · ${gain} mm/mV${assumed} · small square 40 ms`;
      $("reading").textContent = reading ?? "";
      $("calipers").ariaPressed = reading !== undefined;
    },
  });
  Object.assign(on.timeline, sweeping, { visit });
  Object.assign(on.disclosure, sweeping, { visit: (time) => visit(time), reload: () => act(() => hold(page.held)) });
  Object.assign(on.episodes, { open: (place) => act(() => open(place)), mark: (rhythm) => mark(rhythm) });
  Object.assign(on.families, { select: (index) => act(() => select(index, { recentre: true })), error: complain });
}

function listen() {
  const clicks = {
    undo,
    skip,
    accept: () => label(page.beat.label),
    export: exportAll,
    help: KEYS["?"],
    calipers: KEYS.C,
    twins: KEYS.T,
    adopt: () => TWIN_KEYS.ENTER(false),
    "adopt-all": () => TWIN_KEYS.ENTER(true),
    pass: TWIN_KEYS[" "],
    leave: () => act(() => select(page.beat.index)),
    confirm: RHYTHM_KEYS.ENTER,
    onset: RHYTHM_KEYS.HOME,
    offset: RHYTHM_KEYS.END,
    "page-back": KEYS.PAGEUP,
    "page-on": KEYS.PAGEDOWN,
    "view-beats": KEYS.B,
    "view-episodes": KEYS.R,
    "view-disclosure": KEYS.D,
    "zoom-in": KEYS["+"],
    "zoom-out": KEYS["-"],
    "gain-up": () => strip.amplify(1),
    "gain-down": () => strip.amplify(-1),
  };
  for (const [id, onclick] of Object.entries(clicks)) $(id).onclick = onclick;
  document.addEventListener("keydown", press);
  $("time").onkeydown = goToTyped;
  // A clicked button must not keep the focus, or Enter and Space would press it again.
  document.addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());
  setInterval(async () => {
    const seen = page.state.revision;
    const latest = await get("revision").catch(complain);
    if (latest && (latest !== seen || !page.state.settled) && seen === page.state.revision) act(reload);
  }, POLL_MILLISECONDS);
}

connect();
build();
await act(async () => {
  show(await get("state"));
  await (location.hash ? select(location.hash.slice(1), { recentre: true }).catch(ask) : ask());
});
listen();
