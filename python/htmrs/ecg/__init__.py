"""ECG beats: reading them from records, simulating them and drawing them."""

from htmrs.ecg.beats import Beats, MissingLeadError, read_beats
from htmrs.ecg.pictures import draw_beats
from htmrs.ecg.simulator import simulate_beats

__all__ = ["Beats", "MissingLeadError", "draw_beats", "read_beats", "simulate_beats"]
