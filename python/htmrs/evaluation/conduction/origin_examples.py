"""The families of beats from which the origin network learns: PTB-XL, and MIT-BIH without DS2."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.files import StrPath
from htmrs.ecg.conduction.median_beat import RATE, median_beats
from htmrs.ecg.conduction.qrs_width import qrs_bounds, spatial_velocity
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.features.segments import Strip, cut, rr_intervals
from htmrs.ecg.io.reading import read
from htmrs.ecg.io.reference import read_reference
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm.origin.families import find_families
from htmrs.ecg.rhythm.origin.features import FamilyFeatures, family_features
from htmrs.ecg.rhythm.survey import detect
from htmrs.evaluation.beats.splits import DS2, NOISE
from htmrs.evaluation.conduction.augmentation import LabelledStrip, rerecorded, tachycardia
from htmrs.evaluation.conduction.ptbxl import FOLDS, Record
from htmrs.evaluation.datasets import MITDB_RECORDS, physionet_records
from htmrs.jobs import HERE, Jobs

_ORIGINS = dict.fromkeys("NLRAaJSej", "conducted") | {"V": "ventricular", "!": "ventricular"}
_ORIGINS |= {"/": "paced", "f": "paced"}
_BROAD_CODES = frozenset({"CLBBB", "CRBBB", "ILBBB", "IVCD", "WPW"})
# A bend, in millivolts, this many times the step of the waves beside it is a spike. It was set by
# eye on the paced records.
_SPIKE = 5.0
_STRIP_SECONDS, _STRIPS_A_RECORD = 12, 16


@dataclass(frozen=True)
class Examples:
    """Families, the origin of each, and the fold of its patient."""

    features: FamilyFeatures
    origins: NDArray[np.str_]
    folds: NDArray[np.intp]

    def __getitem__(self, chosen: NDArray[np.bool_]) -> Self:
        features = FamilyFeatures(*(values[chosen] for values in self.features))
        return type(self)(features, self.origins[chosen], self.folds[chosen])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(
            FamilyFeatures(*map(np.concatenate, zip(*(x.features for x in parts), strict=True))),
            np.concatenate([part.origins for part in parts]),
            np.concatenate([part.folds for part in parts]),
        )


def gather(ptbxl: Sequence[Record], data: StrPath | None = None, jobs: Jobs = HERE) -> Examples:
    records = [read(path).signal[:, 0] for path in physionet_records("nstdb", NOISE, data)]
    noise = np.concatenate([values - np.median(values) for values in records])
    mitdb = physionet_records("mitdb", [x for x in MITDB_RECORDS if x not in DS2], data)
    parts = jobs.map(partial(_from_ptbxl, noise), ptbxl, "Gathering PTB-XL's beats")
    parts += jobs.map(partial(_from_mitdb, noise), list(mitdb), "Gathering MIT-BIH's beats")
    return Examples.join([examples for part in parts for examples in part])


def _from_ptbxl(noise: Floats, record: Record) -> list[Examples]:
    rng = np.random.default_rng(zlib.crc32(record.name.encode()))
    recording, origins = record.recording, beat_origins(record)
    strip = LabelledStrip(recording.signal, recording.fs, record.r_peaks, origins)
    broad = bool(record.codes & _BROAD_CODES)
    copies = 36 if "paced" in origins else 7 if broad else 1
    strips = [strip, *(rerecorded(strip, noise, rng) for _ in range(copies))]
    for origin, count in (("conducted", 6 if broad else 1), ("ventricular", 10)):
        if origin in origins:
            strips += [
                rerecorded(tachycardia(strip, origin, rng), noise, rng) for _ in range(count)
            ]
    return list(_examples(strips, record.fold))


def beat_origins(record: Record) -> NDArray[np.str_]:
    """PTB-XL labels whole records, so plain rules on all twelve leads find the beats meant."""
    origins = np.full(len(record.r_peaks), "", "U11")
    if not len(origins):
        return origins
    if not record.codes & {"PACE", "PVC", "BIGU", "TRIGU"}:
        return np.full_like(origins, "conducted")
    beats = median_beats(record.recording, list(record.r_peaks[:, None]))
    velocity = spatial_velocity(beats.waves)
    onset, end = qrs_bounds(velocity)
    if "PACE" in record.codes:
        for beat, bends in enumerate(np.linalg.norm(beats.spikes, axis=1)):
            near = slice(onset[beat] - 10, end[beat])
            if bends[near].max() > max(_SPIKE * np.median(bends), 1.2 * velocity[beat].max()):
                origins[beat] = "paced"
        return origins
    usual, *others = find_families(cut_strip(record.recording, record.r_peaks))
    if np.median((end - onset)[usual.beats]) < 0.12 * RATE:
        origins[usual.beats] = "conducted"
        for family in others:
            if np.median((end - onset)[family.beats]) >= 0.13 * RATE and family.rr < usual.rr:
                origins[family.beats] = "ventricular"
    return origins


def _from_mitdb(noise: Floats, path: StrPath) -> list[Examples]:
    name, recording = str(path)[-3:], read(path)
    rng = np.random.default_rng(int(name))
    r_peaks, symbols = read_reference(path, fs=recording.fs)
    origins = np.array([_ORIGINS.get(symbol, "") for symbol in symbols], "U11")
    half, strips = int(_STRIP_SECONDS * recording.fs / 2), []
    for origin in sorted(set(origins) - {""}):
        centres = r_peaks[
            (origins == origin) & (half < r_peaks) & (r_peaks < len(recording) - half)
        ]
        many = origin == "paced" or (origin == "conducted" and {"L", "R"} & set(symbols))
        for centre in rng.permutation(centres)[: _STRIPS_A_RECORD * (3 if many else 1)]:
            inside = np.abs(r_peaks - centre) < half
            values = recording.signal[centre - half : centre + half]
            strip = LabelledStrip(
                values, recording.fs, r_peaks[inside] - centre + half, origins[inside]
            )
            strips.append(rerecorded(strip, noise, rng))
            if origin != "paced":
                strips.append(rerecorded(tachycardia(strip, origin, rng), noise, rng))
            if origin == "conducted" and set(strip.origins) == {origin}:
                strips.append(_with_artefact(rerecorded(strip, noise, rng), noise, rng))
    return list(_examples(strips, int(name) % FOLDS))


def _with_artefact(strip: LabelledStrip, noise: Floats, rng: np.random.Generator) -> LabelledStrip:
    """With loud noise and clicks, and with all that the detector then takes for beats.

    They count as conducted, since that changes no label.
    """
    starts = rng.integers(len(noise) - len(strip.signal), size=strip.signal.shape[1])
    values = strip.signal + noise[starts + np.arange(len(strip.signal))[:, None]] * rng.uniform(
        0.5, 2
    )
    values[rng.integers(len(values), size=rng.integers(12))] += rng.normal(0, 0.7)
    noisy = replace(strip, signal=values.astype(np.float32))
    found = detect(noisy.recording).samples
    return replace(noisy, r_peaks=found, origins=np.full(len(found), "conducted"))


def cut_strip(recording: Recording, r_peaks: NDArray[np.int64]) -> Strip:
    return cut(recording, r_peaks, rr_intervals(r_peaks, recording.fs, np.empty((0, 2), np.int64)))


def _examples(strips: Iterable[LabelledStrip], fold: int) -> Iterator[Examples]:
    """The families whose members agree on their origin: the two largest of each in a strip."""
    for strip in strips:
        families, origins = [], list[str]()
        for family in (
            find_families(cut_strip(strip.recording, strip.r_peaks)) if len(strip.r_peaks) else []
        ):
            kinds, counts = np.unique(strip.origins[family.beats], return_counts=True)
            origin = str(kinds[counts.argmax()])
            if origin and counts.max() > 0.7 * counts.sum() and origins.count(origin) < 2:
                families.append(family)
                origins.append(origin)
        if families:
            beats = median_beats(strip.recording, [strip.r_peaks[x.typical] for x in families])
            features = family_features(families, beats)
            yield Examples(features, np.array(origins), np.full(len(origins), fold))
