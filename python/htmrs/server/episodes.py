"""What the page is told of a review's episodes. Rhythms go by their place in `SERIOUSNESS`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.annotation import RHYTHMS
from htmrs.ecg.review.agenda import SERIOUSNESS
from htmrs.ecg.review.engine import Review

_NUMBERS = {name: number for number, name in enumerate(SERIOUSNESS)}
# The list shows this many around the one in hand.
_LISTED = 200


def rhythms() -> list[dict[str, str]]:
    return [{"name": name, "meaning": RHYTHMS[name]} for name in SERIOUSNESS]


class EpisodeViews:
    """Of a review as it stands now."""

    def __init__(self, review: Review) -> None:
        self.episodes, self._review = review.annotation.rhythms, review
        self._confirmed = review.confirmed
        self._starts = np.array([episode.start_s for episode in self.episodes])
        self._rhythms = np.array([_NUMBERS[episode.name] for episode in self.episodes])

    def at(self, seconds: Any) -> Any:
        """The place of the episode at each of these times."""
        return (self._starts.searchsorted(seconds, "right") - 1).clip(0)

    def one(self, place: int) -> dict[str, Any]:
        episode = self.episodes[place]
        return {
            "rhythm": _NUMBERS[episode.name],
            "start": episode.start_s,
            "stop": episode.stop_s,
            "rate": episode.rate,
            "probability": episode.probability,
            "confirmed": bool(self._confirmed[place]),
        }

    def between(self, start_s: float, stop_s: float) -> list[dict[str, Any]]:
        return [self.one(place) for place in range(self.at(start_s), self.at(stop_s) + 1)]

    def agenda(self, rhythm: int, first: int) -> dict[str, Any]:
        """A part of the list, from the `first`: of one rhythm, or of all for -1."""
        places = self._review.agenda
        places = places[self._rhythms[places] == rhythm] if rhythm >= 0 else places
        first = min(max(first, 0), max(len(places) - 1, 0) // _LISTED * _LISTED)
        listed = list(map(self.one, places[first : first + _LISTED]))
        return {"first": first, "page": _LISTED, "total": len(places), "episodes": listed}

    def state(self, edges: NDArray[np.float64]) -> dict[str, list[int]]:
        """Counts by rhythm, and the most serious rhythm between each two `edges`."""
        first, last = self.at(edges[:-1]), self.at(edges[1:] - 1e-6)
        band = np.minimum(np.minimum.reduceat(self._rhythms, first), self._rhythms[last])
        tallies = {"episodes": self._rhythms, "unconfirmed": self._rhythms[~self._confirmed]}
        return {"band": band.tolist()} | {
            name: np.bincount(own, minlength=len(_NUMBERS)).tolist()
            for name, own in tallies.items()
        }
