"""Which records train and which test, in the protocols on whole ECG recordings."""

# de Chazal et al. 2004: MIT-BIH without its paced records, in two halves.
DS1 = [
    "101", "106", "108", "109", "112", "114", "115", "116", "118", "119", "122",
    "124", "201", "203", "205", "207", "208", "209", "215", "220", "223", "230",
]  # fmt: skip
DS2 = [
    "100", "103", "105", "111", "113", "117", "121", "123", "200", "202", "210",
    "212", "213", "214", "219", "221", "222", "228", "231", "232", "233", "234",
]  # fmt: skip

SVDB = [str(record) for record in (*range(800, 813), *range(820, 830), *range(840, 895))]
"""The 78 records of the Supraventricular Arrhythmia Database."""
SVDB_LEARNED = SVDB[::2]
"""Those that the default model learns."""

NOISE = ["em", "ma"]
"""Electrode motion and muscle noise, in the Noise Stress Test Database."""

DEMO_RECORD = "208"
"""`htmrs demo` labels five minutes of this record, so the default model does not learn it."""
