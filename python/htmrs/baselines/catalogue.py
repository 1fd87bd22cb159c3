"""The networks' names, what each is for, and its usual settings. This needs no torch."""

from dataclasses import dataclass, replace
from typing import Literal

Subject = Literal["pictures", "beats", "eeg"]
SCHEDULES = ("one-cycle", "restarts")


@dataclass(frozen=True)
class Settings:
    """What "auto" stands for in `NeuralClassifier`, which describes each.

    Attributes:
        least_steps: Small training sets get more `epochs`, so as to make this many updates.
        learning_rate: For AdamW.
    """

    subject: Subject
    width: int
    epochs: int
    least_steps: int
    batch_size: int
    learning_rate: float
    weight_noise: float = 0.0
    validation_fraction: float = 0.0


_BEATS = Settings("beats", 32, 3, 300, 128, 0.005)
_LAYERED = Settings("eeg", 128, 10, 1200, 32, 0.005)
_RECURRENT = Settings("eeg", 64, 10, 900, 32, 0.005, weight_noise=0.02, validation_fraction=0.1)
_BIDIRECTIONAL = replace(_RECURRENT, width=32, least_steps=750, learning_rate=0.007)

USUAL = {
    "cnn2d": Settings("pictures", 16, 10, 800, 16, 0.003),
    "cnn1d": _BEATS,
    "tcn": _BEATS,
    "rnn": _RECURRENT,
    "lstm": _RECURRENT,
    "drnn-1o": _RECURRENT,
    "drnn-ao": _RECURRENT,
    "dblstm": _BIDIRECTIONAL,
    "dblstm-ctc": _BIDIRECTIONAL,
    "transducer": _BIDIRECTIONAL,
    "dbn": _LAYERED,
    "sda": _LAYERED,
    "autoeeg": replace(_LAYERED, width=64, least_steps=400, learning_rate=0.01),
}
NAMES = tuple(USUAL)
TRANSCRIBERS = ("dblstm-ctc", "transducer")
"""Those that also learn sequences of labels."""


def suited_to(subject: Subject) -> list[str]:
    return [name for name, settings in USUAL.items() if settings.subject == subject]
