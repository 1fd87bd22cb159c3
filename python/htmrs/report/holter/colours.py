"""The colours of beats and rhythms, in every picture of an ECG."""

from htmrs.report.drawing import ACCENT

PAPER, THIN_RULE, BOLD_RULE = "#fffdfd", "#fae4e4", "#efb5b5"
BEATS = {"S": ACCENT, "V": "#c0272d", "F": "#8e44ad", "Q": "#0f8b8d"}
RHYTHMS = {
    "vf": "#7a0019",
    "asystole": "#1a0dab",
    "vt": BEATS["V"],
    "idioventricular": "#c2559b",
    "af": "#d9820f",
    "paced": BEATS["Q"],
    "svt": BEATS["S"],
    "bigeminy": "#7b4bb3",
    "trigeminy": "#9a7fcf",
    "sinus": "#5a9e6f",
    "other": "#99922e",
    "unreadable": "#8b95a1",
}
SHORT_NAMES = {name: name.upper() if len(name) <= 3 else name.capitalize() for name in RHYTHMS}
