"""What the page is told of a review, in types that JSON has. Beats go by their index."""

import base64
from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.annotation import MEANINGS, NO_BEAT, Annotation, rr_breaks
from htmrs.ecg.review.folder import ReviewFolder
from htmrs.ecg.rhythm.findings import Findings
from htmrs.report import families
from htmrs.server.episodes import EpisodeViews, rhythms

_TIMELINE_BINS, _SHORTEST_BIN_SECONDS = 720, 5
_SUGGESTIONS, _MOST_OVERLAID = 12, 40
_LONGEST_STRIP_SECONDS, _CLICK_MS = 1200, 60
_MOST_LEADS, _MOST_POINTS = 12, 24_000


class Views:
    def __init__(self, folder: ReviewFolder) -> None:
        self._folder, self._review = folder, folder.review
        self._recording, beats = folder.review.recording, folder.review.annotation
        self._labels = (*beats.classes, NO_BEAT)
        bins = np.clip(self._recording.duration // _SHORTEST_BIN_SECONDS, 1, _TIMELINE_BINS)
        self._edges = np.linspace(0, self._recording.duration, int(bins) + 1)
        self._r_peaks = np.empty(0, np.int64)
        self._shown: Annotation | None = None
        self._rates: tuple[bytes, list[float | None]] | None = None
        self.refresh()

    def refresh(self) -> None:
        """Follow the review, whose episodes may have changed, and whose beats may have too."""
        if (beats := self._review.annotation) is self._shown:
            return
        self._shown, self.episodes = beats, EpisodeViews(self._review)
        self._breaks = rr_breaks(beats.unreadable, beats.rhythms, beats.fs)
        if not np.array_equal(beats.samples, self._r_peaks):
            self._r_peaks = beats.samples
            self._samples, self._order = np.unique(beats.samples, return_index=True)
            self._bins = self._samples * (len(self._edges) - 1) // len(self._recording)
            self._families = self._review.family_numbers[self._order]
            self._rates = None

    def about(self) -> dict[str, Any]:
        """All that no correction changes."""
        recording, classes = self._recording, self._labels[:-1]
        names = recording.leads or [f"Lead {number + 1}" for number in range(recording.n_leads)]
        start = recording.start_time
        standard = set(classes) <= set(MEANINGS)
        return {
            "name": self._folder.name,
            "fs": recording.fs,
            "duration": recording.duration,
            "leads": names[:_MOST_LEADS],
            "estimatedUnit": recording.estimated_unit,
            "classes": [
                {"label": label, "meaning": MEANINGS[label] if standard else ""}
                for label in classes
            ],
            "rhythms": rhythms(),
            # Seconds after midnight. The date stays out of the page.
            "start": None
            if start is None
            else (start.hour * 60 + start.minute) * 60 + start.second + start.microsecond / 1e6,
        }

    def state(self) -> dict[str, Any]:
        """All that does change. Counts have an entry for each class, and then one for no beat."""
        self.refresh()
        review = self._review
        numbers, given = self._numbers(self._order), review.decided[self._order]

        def tally(groups: NDArray[np.intp], count: int) -> NDArray[np.intp]:
            width = len(self._labels)
            return np.bincount(groups * width + numbers, minlength=count * width).reshape(count, -1)

        by_family = tally(self._families, len(review.families))
        return {
            "revision": self._folder.journal.revision,
            "settled": review.settled,
            "corrections": review.corrections,
            "counts": by_family.sum(axis=0).tolist(),
            "suggestions": review.suggest(_SUGGESTIONS),
            "families": by_family.tolist(),
            "typical": [family.typical for family in review.families],
            "given": np.bincount(self._families[given], minlength=len(by_family)).tolist(),
            "timeline": tally(self._bins, len(self._edges) - 1).tolist(),
            "rates": self._heart_rates(numbers < len(self._labels) - 1),
        } | self.episodes.state(self._edges)

    def agenda(self, rhythm: int = -1, first: int = 0) -> dict[str, Any]:
        return self.episodes.agenda(rhythm, first)

    def episode(self, milliseconds: int) -> dict[str, Any]:
        return self.episodes.one(self.episodes.at(milliseconds / 1000))

    def twins(self, index: int) -> list[int]:
        return self._review.twins(index)

    def beat(self, index: int) -> dict[str, Any]:
        review, beats = self._review, self._review.annotation
        belief = list(review.belief(index).values())
        place = int(self._samples.searchsorted(beats.samples[index]))
        return {
            "index": index,
            "number": place + 1,
            "time": beats.samples[index] / beats.fs,
            "label": int(self._numbers(np.array([index]))[0]),
            "source": str(review.sources[index]),
            "belief": belief,
            "shape": self._shape(index),
            "family": int(self._families[place]),
        }

    def neighbour(
        self, milliseconds: int, step: int, label: int = -1, family: int = -1
    ) -> int | None:
        """The next beat after a time (step 1), before it (-1) or nearest it (0), of some kind.

        A search by label or family goes round at the ends.
        """
        wanted = np.ones(len(self._order), bool)
        if label >= 0:
            wanted &= self._numbers(self._order) == label
        if family >= 0:
            wanted &= self._families == family
        places = np.flatnonzero(wanted)
        ahead = np.rint(self._samples[places] / self._recording.fs * 1000) - milliseconds
        if step:
            # A beat lies less than this far from its own rounded time.
            ahead = np.where(ahead * step > 1, ahead * step, ahead * step + 1e12)
            if label < 0 and family < 0 and ahead.min() > 1e11:
                return None
        return int(self._order[places[np.abs(ahead).argmin()]]) if len(places) else None

    def strip(self, start: int, stop: int) -> dict[str, Any]:
        """The signal between two samples, and the beats and episodes there."""
        recording = self._recording
        longest = _LONGEST_STRIP_SECONDS * recording.fs
        if not (0 <= start < stop <= len(recording) and stop - start <= longest):
            raise ValueError(f"expected up to {_LONGEST_STRIP_SECONDS} seconds of the recording")
        signal = recording.window(start, stop)[:, :_MOST_LEADS]
        # Each pair of points holds the extremes of its stretch, so no spike is lost.
        if (step := 2 * len(signal) // _MOST_POINTS) > 2:
            edges = np.arange(0, len(signal), step)
            extremes = [pick.reduceat(signal, edges) for pick in (np.minimum, np.maximum)]
            signal = np.stack(extremes, axis=1).reshape(-1, signal.shape[1])
        inside = self._order[slice(*self._samples.searchsorted([start, stop]))]
        times = self._review.annotation.samples[inside] / recording.fs
        columns = inside, times, self._numbers(inside), self._review.decided[inside]
        breaks = self._breaks[(self._breaks[:, 0] < stop) & (self._breaks[:, 1] > start)]
        return {
            "start": start / recording.fs,
            "stop": stop / recording.fs,
            "spacing": (step / 2 if step > 2 else 1) / recording.fs,
            "leads": [_floats(lead) for lead in signal.T],
            "episodes": self.episodes.between(start / recording.fs, stop / recording.fs),
            "breaks": (breaks / recording.fs).tolist(),
            "beats": [
                dict(zip(("index", "time", "label", "given"), row, strict=True))
                for row in zip(*(column.tolist() for column in columns), strict=True)
            ],
        }

    def family(self, number: int, count: int) -> list[list[str]]:
        """The family's typical beat, and up to `count` members from all over the recording."""
        if not 0 <= number < len(self._review.families):
            raise ValueError(f"there is no family {number}")
        family = self._review.families[number]
        places = np.linspace(0, len(family) - 1, min(count, len(family), _MOST_OVERLAID))
        beats = [family.typical, *family.beats[places.astype(int)].tolist()]
        return [self._shape(beat) for beat in beats]

    def _shape(self, beat: int) -> list[str]:
        window = families.shape_at(self._recording, self._review.annotation.samples[beat])
        return [_floats(lead) for lead in window.T[:_MOST_LEADS]]

    def peak_near(self, milliseconds: int) -> int:
        """The sample that a click at this time means: the one nearby that stands out most."""
        recording = self._recording
        sample, reach = (round(recording.fs * ms / 1000) for ms in (milliseconds, _CLICK_MS))
        window = families.without_baseline(recording.window(sample - 4 * reach, sample + 4 * reach))
        heights = np.nansum(np.abs(window[3 * reach : 5 * reach]), axis=1)
        return sample - reach + int(heights.argmax()) if heights.any() else sample

    def followed(self, before: Annotation, beat: int | None = None) -> int:
        """How many beats besides any `beat` have another label than they had `before`."""
        changed = self._review.annotation.labels[: len(before)] != before.labels
        return int(changed.sum() - (beat is not None and changed[beat]))

    def _numbers(self, beats: NDArray[np.intp]) -> NDArray[np.intp]:
        labels, order = np.array(self._labels), np.argsort(self._labels)
        return order[labels[order].searchsorted(self._review.annotation.labels[beats])]

    def _heart_rates(self, real: NDArray[np.bool_]) -> list[float | None]:
        timing = real.tobytes() + self._breaks.tobytes()
        if self._rates is None or self._rates[0] != timing:
            rates = Findings(self._review.annotation, self._recording.duration).rates(self._edges)
            known = [None if np.isnan(rate) else round(rate, 1) for rate in rates.tolist()]
            self._rates = timing, known
        return self._rates[1]


def _floats(values: NDArray[np.float32]) -> str:
    """As bytes, because JSON has no NaN for a gap."""
    return base64.b64encode(values.astype("<f4").tobytes()).decode()
