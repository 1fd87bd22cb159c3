"""Networks that learn sequences of labels with no alignment: CTC and the RNN transducer."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from htmrs.baselines.front import varied_spectra
from htmrs.baselines.network import Sizes
from htmrs.baselines.recurrent import Recurrent
from htmrs.baselines.training import Examples

BLANK = 0
"""Among a network's outputs. Class k is output k + 1, so the targets' padding becomes blank."""


class Transcriber(Recurrent):
    """A deep bidirectional LSTM. To classify, it compares the sequences of a single label."""

    def __init__(self, sizes: Sizes, outputs: int) -> None:
        super().__init__(sizes, nn.LSTM, 2, bidirectional=True, outputs=outputs)

    def surprise(self, encoded: Tensor, lengths: Tensor, symbols: Tensor) -> Tensor:
        """Minus the log probability of each row of `symbols`, over all its alignments."""
        raise NotImplementedError

    def transcribe(self, inputs: Tensor) -> list[list[int]]:
        """The class numbers in each of some inputs of one length."""
        raise NotImplementedError

    def loss(self, batch: Examples) -> Tensor:
        inputs, symbols = batch.inputs, batch.targets.reshape(batch.size, -1) + 1
        lengths = batch.lengths
        if self.training and self.sizes.spectral:
            # Only a signal with a single label can be cropped.
            whole = symbols.shape[1] > 1 or lengths.min() < inputs.shape[2]
            inputs = varied_spectra(inputs, inputs.shape[2]) if whole else self.varied(inputs)
        return self.surprise(self.by_step(inputs), lengths.clamp(max=inputs.shape[2]), symbols)

    def forward(self, batch: Examples) -> Tensor:
        encoded, ones = self.by_step(batch.inputs), torch.ones_like(batch.lengths)[:, None]
        singles = (ones * (number + 1) for number in range(self.sizes.classes))
        return -torch.stack([self.surprise(encoded, batch.lengths, one) for one in singles], dim=1)


class Ctc(Transcriber):
    """Connectionist temporal classification (Graves et al. 2006), decoded by the best path."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes, sizes.classes + 1)

    def surprise(self, encoded: Tensor, lengths: Tensor, symbols: Tensor) -> Tensor:
        by_step, counts = encoded.log_softmax(2).transpose(0, 1), (symbols != BLANK).sum(1)
        return functional.ctc_loss(by_step, symbols, lengths, counts, BLANK, reduction="none")

    def transcribe(self, inputs: Tensor) -> list[list[int]]:
        paths = (path.unique_consecutive() for path in self.by_step(inputs).argmax(2))
        return [(path[path != BLANK] - 1).tolist() for path in paths]


class Transducer(Transcriber):
    """A second LSTM reads the labels so far, and a joint layer weighs both (Graves et al. 2013)."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes, sizes.width)
        self.embedding = nn.Embedding(sizes.classes + 1, sizes.width)
        self.predictor = nn.LSTM(sizes.width, sizes.width, batch_first=True)
        self.joint = nn.Sequential(nn.Tanh(), nn.Linear(sizes.width, sizes.classes + 1))

    def surprise(self, encoded: Tensor, lengths: Tensor, symbols: Tensor) -> Tensor:
        predicted = self.predictor(self.embedding(functional.pad(symbols, (1, 0))))[0]
        lattice = self.joint(encoded[:, None] + predicted[:, :, None]).log_softmax(3)
        return transducer_loss(lattice, lengths, symbols)

    def transcribe(self, inputs: Tensor) -> list[list[int]]:
        """Each next label, or the end, is the likeliest one over all alignments."""
        encoded, state = self.by_step(inputs), None
        rows = torch.arange(len(inputs), device=inputs.device)
        arrivals, last = _start(encoded[..., 0]), torch.full_like(rows, BLANK)
        going, symbols = torch.ones_like(rows, dtype=torch.bool), list[Tensor]()
        while going.any() and len(symbols) < encoded.shape[1]:
            predicted, state = self.predictor(self.embedding(last[:, None]), state)
            outputs = self.joint(encoded + predicted).log_softmax(2)
            leaving = _waited(arrivals, outputs[..., BLANK])[..., None] + outputs
            chances = leaving.logsumexp(1)
            chances[:, BLANK] = leaving[:, -1, BLANK]
            last = chances.argmax(1)
            arrivals, going = leaving[rows, :, last], going & (last != BLANK)
            symbols.append(last.where(going, BLANK))
        return [(row[row != BLANK] - 1).tolist() for row in torch.stack(symbols, dim=1)]


def transducer_loss(lattice: Tensor, lengths: Tensor, symbols: Tensor) -> Tensor:
    """Minus the log probability of each row of `symbols`, which blanks pad.

    `lattice[i, u, t]` holds the outputs' log probabilities at step t, after u symbols. A blank
    moves on a step, a symbol does not, and a path ends with a blank at the last step.
    """
    rows, blanks = torch.arange(len(lattice), device=lattice.device), lattice[..., BLANK]
    reached = [_waited(_start(blanks[:, 0]), blanks[:, 0])]
    for place, symbol in enumerate(symbols.T):
        arrivals = reached[-1] + lattice[rows, place, :, symbol]
        reached.append(_waited(arrivals, blanks[:, place + 1]))
    ended = torch.stack(reached, dim=1) + blanks
    return -ended[rows, (symbols != BLANK).sum(1), lengths - 1]


def _start(like: Tensor) -> Tensor:
    """All paths arrive at the first step. Minus infinity would spoil the gradient."""
    return functional.pad(torch.full_like(like[:, 1:], -1e30), (1, 0))


def _waited(arrivals: Tensor, blanks: Tensor) -> Tensor:
    """The log probability of being at each step: by arriving there, or earlier and then blanks."""
    before = blanks.cumsum(1) - blanks
    return before + (arrivals - before).logcumsumexp(1)
