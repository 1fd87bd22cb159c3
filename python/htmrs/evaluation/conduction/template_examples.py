"""The pictures from which the conduction network learns: PTB-XL's templates, in many leads."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from htmrs.ecg.conduction.model import SETTINGS
from htmrs.ecg.conduction.template import BEFORE, LENGTH, Template, template_of
from htmrs.ecg.conduction.template_picture import draw_template
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm.origin.families import find_families
from htmrs.evaluation.conduction.origin_examples import beat_origins, cut_strip
from htmrs.evaluation.conduction.ptbxl import Record
from htmrs.jobs import HERE, Jobs
from htmrs.networks.image.network import Network

# What Holter recorders, monitors and watches have, and the leads that stand in for others.
_FEWER_LEADS = (["II"], ["II", "V1"], ["V1", "V5"], ["I"], ["V1"], ["aVL", "aVF", "V2", "V5"])
# So many pictures of a record show all twelve leads: as recorded, and as if printed.
_WHOLE = 3
# Plainly narrow beats are many and easy, so only this share of their pictures is kept.
_PLAINLY_NARROW_MS, _KEPT = 104, 0.15
# A block that is coded incomplete but is this wide has the shape of a complete one. Only the width
# tells them apart, so the network learns from neither side of it.
_INCOMPLETE, _NEARLY_COMPLETE_MS = frozenset({"IRBBB", "ILBBB"}), 108
# Broad beats are few, so those of twelve leads are also drawn up to this much wider or narrower,
# though no narrower than a block that is surely complete.
_STRETCH, _SURELY_COMPLETE_MS = 0.15, 130


@dataclass(frozen=True)
class Examples:
    pictures: NDArray[np.uint8]
    shapes: NDArray[np.str_]
    folds: NDArray[np.intp]

    def learned(self, without_fold: int | None = None, **changes: Any) -> Network:
        chosen = self.folds != without_fold
        return Network(**SETTINGS | changes).fit(self.pictures[chosen], self.shapes[chosen])


def gather(records: Sequence[Record], jobs: Jobs = HERE) -> Examples:
    rows = (row for rows in jobs.map(_rows, records, "Drawing templates") for row in rows)
    return Examples(*map(np.array, zip(*rows, strict=True)))


def _rows(record: Record) -> list[tuple[NDArray[np.uint8], str, int]]:
    if "PACE" in record.codes:
        r_peaks, shape = record.r_peaks[beat_origins(record) == "paced"], "paced"
        if 2 * len(r_peaks) <= len(record.r_peaks):
            return []
    elif len(record.r_peaks):
        largest = find_families(cut_strip(record.recording, record.r_peaks))[0]
        r_peaks = record.r_peaks[largest.beats]
        shape = (
            "lbbb" if "CLBBB" in record.codes else "rbbb" if "CRBBB" in record.codes else "other"
        )
    else:
        return []
    rng = np.random.default_rng(zlib.crc32(record.name.encode()))
    template = template_of(record.recording, r_peaks)
    if not template or (record.codes & _INCOMPLETE and template.qrs_ms >= _NEARLY_COMPLETE_MS):
        return []
    plain = shape == "other" and template.qrs_ms <= _PLAINLY_NARROW_MS
    kept = [x for x in _variants(record, rng) if rng.random() < (_KEPT if plain else 1)]
    templates = list(filter(None, (template_of(recording, r_peaks) for recording in kept)))
    least = np.clip(_SURELY_COMPLETE_MS / max(template.qrs_ms, 1), 1 - _STRETCH, 1)
    whole = [] if plain else [x for x in templates[:_WHOLE] for _ in range(2)]
    templates += [_stretched(x, rng.uniform(least, 1 + _STRETCH)) for x in whole]
    return [(draw_template(template), shape, record.fold) for template in templates]


def _stretched(template: Template, factor: float) -> Template:
    points = np.arange(LENGTH)
    waves = [np.interp(BEFORE + (points - BEFORE) / factor, points, x) for x in template.waves]
    return Template(template.leads, np.array(waves, np.float32), template.qrs_ms * factor)


def _variants(record: Record, rng: np.random.Generator) -> Iterator[Recording]:
    yield record.recording
    yield from (_as_if_printed(record.recording, rng) for _ in range(_WHOLE - 1))
    yield from map(record.only, _FEWER_LEADS)


def _as_if_printed(recording: Recording, rng: np.random.Generator) -> Recording:
    """Blunter, and each lead only during its column of a 3x4 page."""
    blur = rng.uniform(0.002, 0.006) * recording.fs
    signal = ndimage.gaussian_filter1d(recording.signal, blur, axis=0)
    signal += rng.normal(0, 0.008, signal.shape)
    printed = np.arange(len(signal))[:, None] * 4 // len(signal) == np.arange(12) // 3
    printed[:, 1] |= rng.random() < 0.7
    return Recording(np.where(printed, signal, np.nan), recording.fs, recording.leads)
