"""MATLAB arrays, and the formats of hospitals' recorders."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from htmrs import ecg
from htmrs.batch.sources import survey


def write_aecg(path, lead):
    """The least that HL7's annotated ECG must have, and a patient's name."""
    digits = " ".join(map(str, np.rint(lead * 400).astype(int)))
    path.write_text(f"""<?xml version="1.0"?>
<AnnotatedECG xmlns="urn:hl7-org:v3" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
<subjectDemographicPerson><name>Ann Lee</name></subjectDemographicPerson>
<component><series><code code="RHYTHM"/><component><sequenceSet>
<component><sequence><code code="TIME_ABSOLUTE"/><value xsi:type="GLIST_TS">
<head value="20240325093015"/><increment value="0.0025" unit="s"/></value></sequence></component>
<component><sequence><code code="MDC_ECG_LEAD_II"/><value xsi:type="SLIST_PQ">
<origin value="0" unit="uV"/><scale value="2.5" unit="uV"/><digits>{digits}</digits>
</value></sequence></component></sequenceSet></component></series></component></AnnotatedECG>""")


def test_a_strip_is_read_in_millivolts_without_its_calibration_pulse(minute, tmp_path):
    lead = minute.signal[:3600]
    write_aecg(tmp_path / "a.xml", np.r_[lead, np.repeat([0, 1, 0], [40, 80, 40])])
    recording = ecg.read(tmp_path / "a.xml")
    assert (recording.leads, recording.fs, recording.estimated_unit) == (("II",), 400, None)
    np.testing.assert_allclose(recording.signal[:, 0], lead, atol=0.002)


def test_without_the_extra_the_message_names_it(minute, tmp_path, monkeypatch):
    write_aecg(tmp_path / "a.xml", minute.signal[:3600])
    monkeypatch.setitem(sys.modules, "ecgdatakit", None)
    with pytest.raises(ValueError, match=r'pip install "htmrs\[devices\]"'):
        ecg.read(tmp_path / "a.xml")


def test_a_folder_has_them_but_no_other_xml(minute, tmp_path):
    write_aecg(tmp_path / "a.XML", minute.signal[:3600])
    (tmp_path / "settings.xml").write_text("<settings/>")
    (tmp_path / "IM0001").write_bytes(bytes(128) + b"DICM")
    assert [source.file.name for source in survey(tmp_path).sources] == ["IM0001", "a.XML"]
    with pytest.raises(ValueError, match="XML, but in no format"):
        ecg.read(tmp_path / "settings.xml")
    with pytest.raises(ValueError, match=r"DICOM .* damaged"):
        ecg.read(tmp_path / "IM0001")


@pytest.mark.parametrize(
    ("name", "patient", "beats", "height"),
    [
        ("3191723_ZZDEMOPTONLY_1-04_orig.xml", "ZZDEMOPTONLY", 14, 0.45),
        ("Example aECG.xml", "Clark", 12, 0.72),
        ("Example.scp", "Clark", 12, 0.72),
        ("anonymous_ecg.dcm", "Anonymous", 10, 0.79),
    ],
)
def test_real_files(cli, data, name, patient, beats, height):
    copy = shutil.copy(data / "devices" / name, f"in{Path(name).suffix}")
    recording = ecg.read(copy)
    assert (recording.n_leads, len(ecg.detect(recording).samples)) == (12, beats)
    assert np.ptp(recording.signal[:, 0]) == pytest.approx(height, abs=0.03)
    said = cli("annotate", copy, "--json", "-o", "out").out
    written = b"".join(file.read_bytes() for file in Path("out").iterdir())
    assert patient.encode() not in said.encode() + written


@pytest.mark.parametrize(
    ("variables", "fs"),
    [
        (lambda lead: {"val": np.rint(1000 * lead).astype(np.int16)[None]}, 360),
        (lambda lead: {"data": np.c_[np.arange(len(lead)) / 360, lead], "Fs": 360}, None),
        (lambda lead: {"ECG": {"sex": "Male", "age": 50, "data": lead}}, 360),
    ],
)
def test_matlab_arrays(minute, tmp_path, variables, fs):
    savemat(tmp_path / "a.mat", variables(minute.signal))
    recording = ecg.read(tmp_path / "a.mat", fs=fs)
    assert recording.fs == 360
    np.testing.assert_allclose(recording.signal, minute.signal[:, None], atol=1e-3)
    with pytest.raises(ValueError, match="--fs" if fs else "360 Hz, not 250"):
        ecg.read(tmp_path / "a.mat", fs=None if fs else 250)


@pytest.mark.parametrize(
    "rates",
    [
        {"fs": 125, "fs_ecg": 360},
        {"acc": {"fs": 125}, "info": {"fs": 360}},
        {"rate": 71, "SamplingRate": 360},
        {"fs_ecg": 180, "ecg": np.zeros(99), "fs": 360},
        {"fs_orig": 1000, "fs": 360},
        {"fsr": 500, "fs2": 180, "fs": 360},
    ],
)
def test_the_ecgs_rate_among_a_matlab_files(tmp_path, minute, rates):
    savemat(tmp_path / "a.mat", {**rates, "signal": minute.signal})
    assert ecg.read(tmp_path / "a.mat").fs == 360


def test_the_rate_beside_a_matlab_array_is_its_own(tmp_path, minute):
    savemat(tmp_path / "a.mat", {"temp": {"fs": 360, "data": minute.signal}})
    assert ecg.read(tmp_path / "a.mat").fs == 360


def test_a_matlab_file_with_two_rates_needs_one_given(tmp_path, minute):
    savemat(tmp_path / "a.mat", {"fs1": 125, "fs2": 360, "ecg": minute.signal})
    with pytest.raises(ValueError, match=r"both 125 and 360 Hz.*--fs"):
        ecg.read(tmp_path / "a.mat")
    assert ecg.read(tmp_path / "a.mat", fs=360).fs == 360


@pytest.mark.parametrize("content", [b"MATLAB 7.3 MAT-file", b"MATLAB 5.0" + bytes(200), b"text"])
def test_bad_matlab_files(tmp_path, content):
    (tmp_path / "a.mat").write_bytes(content)
    with pytest.raises(ValueError, match=r"-v7|damaged"):
        ecg.read(tmp_path / "a.mat", fs=360)
