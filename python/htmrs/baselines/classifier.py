"""The networks as one scikit-learn classifier."""

import copy
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data
from torch import Tensor, nn

from htmrs._utils import checks
from htmrs.baselines import given
from htmrs.baselines.autoeeg import AutoEeg
from htmrs.baselines.catalogue import NAMES, SCHEDULES, TRANSCRIBERS, USUAL, Settings
from htmrs.baselines.convolutional import Cnn1d, Cnn2d, Tcn
from htmrs.baselines.front import Front
from htmrs.baselines.label_errors import label_error_rate
from htmrs.baselines.layered import Denoiser, Layered, Rbm
from htmrs.baselines.network import Network, Sizes
from htmrs.baselines.recurrent import Recurrent
from htmrs.baselines.training import Examples, Trainer
from htmrs.baselines.transcribers import Ctc, Transducer
from htmrs.networks.level import Auto

_NETWORKS: dict[str, Callable[[Sizes], Network]] = {
    "cnn2d": Cnn2d,
    "cnn1d": Cnn1d,
    "tcn": Tcn,
    "rnn": partial(Recurrent, cell=nn.RNN),
    "lstm": partial(Recurrent, cell=nn.LSTM),
    "drnn-1o": partial(Recurrent, cell=nn.RNN, depth=3),
    "drnn-ao": partial(Recurrent, cell=nn.RNN, depth=3, reads_all=True),
    "dblstm": partial(Recurrent, cell=nn.LSTM, depth=2, bidirectional=True),
    "dblstm-ctc": Ctc,
    "transducer": Transducer,
    "dbn": partial(Layered, kind=Rbm),
    "sda": partial(Layered, kind=Denoiser),
    "autoeeg": AutoEeg,
}
_SGD_OVER_ADAMW = 20
_GENERATOR = threading.Lock()


class NeuralClassifier(ClassifierMixin, BaseEstimator):
    """One of the neural networks that HTM is compared with.

    "cnn2d" takes grey pictures shaped (n, height, width), and the others take signals shaped
    (n, samples) or (n, channels, samples). "dblstm-ctc" and "transducer" also learn a list of
    labels for each signal, from signals of any lengths, and `transcribe` others.

    Args:
        name: One of `htmrs.baselines.NAMES`. Each has its own meaning for "auto".
        width: The filters or units of a layer.
        epochs: Passes over the training set. "auto" gives a small set more.
        schedule: "one-cycle" with AdamW, or SGD with warm "restarts".
        learning_rate: The schedule's peak.
        weight_noise: The spread of the Gaussian noise on the weights during each update.
        validation_fraction: The share of each class that is held out to stop early, or 0.
        patience: The epochs to wait for a lower loss on those. "auto" is half of all.
        class_weight: None, "balanced", or a weight for each label.
        input_shape: The shape of one input, where X is a table. "cnn1d" and "tcn" take any further
            columns as features, such as RR intervals, which join the signal at the top.
        device: A torch device. "auto" is a CUDA GPU if there is one, and else the CPU.
        random_state: The seed. One seed gives one model on one CPU and number of threads.

    Attributes:
        classes_: The labels, sorted.
        network_: The torch module, on the CPU.
        loss_curve_: The training loss in each epoch that ran.
    """

    def __init__(
        self,
        name: str = "cnn1d",
        *,
        width: int | Auto = "auto",
        epochs: int | Auto = "auto",
        batch_size: int | Auto = "auto",
        schedule: Literal["one-cycle", "restarts"] = "one-cycle",
        learning_rate: float | Auto = "auto",
        weight_noise: float | Auto = "auto",
        validation_fraction: float | Auto = "auto",
        patience: int | Auto = "auto",
        class_weight: Literal["balanced"] | dict[Any, float] | None = None,
        input_shape: Sequence[int] | None = None,
        device: str = "auto",
        random_state: int | np.random.RandomState | np.random.Generator | None = 0,
    ) -> None:
        self.name = name
        self.width = width
        self.epochs = epochs
        self.batch_size = batch_size
        self.schedule = schedule
        self.learning_rate = learning_rate
        self.weight_noise = weight_noise
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.class_weight = class_weight
        self.input_shape = input_shape
        self.device = device
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any) -> Self:
        """Learn afresh from n inputs and their labels `y` (n,). Returns the classifier."""
        settings, seed = self._settings(), checks.seed(self.random_state)
        inputs = given.Inputs.of(X, self.name, self.input_shape)
        classes, targets = given.targets(y, len(inputs.features), self.name)
        front = Front(inputs, settings.subject)
        examples = front(inputs)._replace(targets=targets, weights=self._weights(classes, targets))
        given.check_room(targets, examples.lengths)
        channels, steps = examples.inputs.shape[1:]
        features = inputs.features.shape[1]
        sizes = Sizes(channels, steps, features, len(classes), settings.width, front.spectral)

        device = self._device()
        with _seeded(seed, device), torch.enable_grad():
            examples, held_out = _hold_out(examples, settings.validation_fraction)
            trainer = self._trainer(settings, examples.size, device)
            network = _NETWORKS[self.name](sizes).to(device)
            network.pretrain(examples, trainer)
            curve = trainer.train(network, network.loss, examples, held_out)
        network.zero_grad()

        validate_data(self, inputs.table(X), skip_check_array=True)
        self.classes_: NDArray[Any] = classes
        self.network_, self.loss_curve_, self._front = network.cpu(), curve, front
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The likeliest class of each input, shaped (n,)."""
        winners = self.predict_proba(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[winners]
        return labels

    @torch.no_grad()
    def predict_proba(self, X: ArrayLike) -> NDArray[np.float32]:
        """Probabilities, shaped (n, classes), in the order of `classes_`."""
        scores = torch.cat([network(batch).cpu() for network, batch in self._batches(X)])
        probabilities: NDArray[np.float32] = scores.softmax(1).numpy()
        return probabilities

    @available_if(lambda self: self.name in TRANSCRIBERS)
    @torch.no_grad()
    def transcribe(self, X: ArrayLike) -> list[list[Any]]:
        """For each signal, a list of the labels that follow one another in it."""
        batches = self._batches(X, any_length=True)
        found = (network.transcribe(batch.inputs) for network, batch in batches)
        return [self.classes_[numbers].tolist() for part in found for numbers in part]

    def score(self, X: ArrayLike, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy, or for lists of labels, one less the label error rate."""
        if self.name not in TRANSCRIBERS or given.list_lengths(y) is None:
            return float(super().score(X, y, sample_weight))
        if sample_weight is not None:
            raise ValueError("sample_weight needs one label for each signal, not a list of them")
        return 1 - label_error_rate(y, self.transcribe(X))

    def _batches(
        self, X: ArrayLike, any_length: bool = False
    ) -> Iterator[tuple[Network, Examples]]:
        """The network and the inputs on the device. No batch has padding."""
        check_is_fitted(self)
        inputs = given.Inputs.of(X, self.name, self.input_shape)
        any_length = (any_length or self._front.ragged) and self.input_shape is None
        if not any_length:
            validate_data(self, inputs.table(X), reset=False, skip_check_array=True)
        device = self._device()
        network = self.network_ if device.type == "cpu" else copy.deepcopy(self.network_).to(device)
        for piece in inputs.pieces():
            self._front.check(piece, any_length)
            batch = self._front(piece)
            if not (batch.inputs.isfinite().all() and batch.features.isfinite().all()):
                raise ValueError("X is far beyond the scale of the training set")
            yield network, batch.to(device)

    def _settings(self) -> Settings:
        checks.choice(self.name, "name", NAMES)
        checks.choice(self.schedule, "schedule", SCHEDULES)
        usual = USUAL[self.name]
        if self.schedule == "restarts":
            usual = replace(usual, learning_rate=usual.learning_rate * _SGD_OVER_ADAMW)
        checkers: dict[str, Callable[[object, str], Any]] = {
            "width": partial(checks.whole, most=4096),
            "epochs": checks.whole,
            "batch_size": partial(checks.whole, least=2),
            "learning_rate": partial(checks.number, least=1e-12),
            "weight_noise": checks.number,
            "validation_fraction": checks.number,
        }
        chosen = {
            name: check(value, name)
            for name, check in checkers.items()
            if not checks.is_auto(value := getattr(self, name))
        }
        if chosen.get("validation_fraction", 0) >= 1:
            raise ValueError(f"validation_fraction must be below 1, got {self.validation_fraction}")
        return replace(usual, **chosen)

    def _trainer(self, settings: Settings, count: int, device: torch.device) -> Trainer:
        epochs, batches = settings.epochs, max(1, count // settings.batch_size)
        if checks.is_auto(self.epochs):
            epochs = max(epochs, math.ceil(settings.least_steps / batches))
        patience = checks.auto_or(checks.whole, self.patience, "patience")
        return Trainer(
            epochs,
            settings.batch_size,
            self.schedule,
            settings.learning_rate,
            settings.weight_noise,
            math.ceil(epochs / 2) if patience == "auto" else patience,
            device,
        )

    def _weights(self, classes: NDArray[Any], targets: Tensor) -> Tensor:
        if self.class_weight is None:
            return torch.ones(len(targets))
        if targets.ndim > 1:
            raise ValueError("class_weight needs one label for each signal, not a list of them")
        weights = compute_sample_weight(self.class_weight, classes[targets.numpy()])
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise ValueError(f"expected positive class weights, got {self.class_weight}")
        return torch.tensor(weights / weights.mean(), dtype=torch.float32)

    def _device(self) -> torch.device:
        if checks.is_auto(self.device):
            return torch.device("cuda" if torch.cuda.is_available() else "cpu")
        try:
            return torch.empty(0, device=self.device).device
        except (AssertionError, ImportError, RuntimeError, TypeError) as error:
            raise ValueError(f"torch cannot use the device {self.device!r} here") from error

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.input_tags.two_d_array = self.name != "cnn2d" or self.input_shape is not None
        return tags


@contextmanager
def _seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Layers draw from torch's global generator, so fits take turns with it and put it back."""
    gpus = range(torch.cuda.device_count() if device.type == "cuda" else 0)
    with _GENERATOR, torch.random.fork_rng(gpus):
        (torch.default_generator if device.type == "cpu" else torch).manual_seed(seed)
        yield


def _hold_out(examples: Examples, fraction: float) -> tuple[Examples, Examples | None]:
    """The examples to learn from, and a share of each class, which is never the whole of one."""
    firsts = examples.targets.reshape(examples.size, -1)[:, 0]
    held = torch.zeros(examples.size, dtype=torch.bool)
    for number in firsts.unique():
        members = (firsts == number).nonzero()[:, 0]
        held[members[torch.randperm(len(members))[: int(fraction * len(members))]]] = True
    return (examples.take(~held), examples.take(held)) if held.any() else (examples, None)
