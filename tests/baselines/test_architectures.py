from itertools import combinations_with_replacement

import numpy as np
import pytest
import torch
from hmmlearn.hmm import GaussianHMM
from hypothesis import given, settings
from hypothesis import strategies as st

from htmrs.baselines import NeuralClassifier
from htmrs.baselines.catalogue import TRANSCRIBERS
from htmrs.baselines.convolutional import Tcn
from htmrs.baselines.layered import Denoiser, Rbm
from htmrs.baselines.network import Sizes
from htmrs.baselines.training import Examples, Trainer
from htmrs.baselines.transcribers import transducer_loss
from htmrs.evaluation.eeg.strings import Strings

CPU = torch.device("cpu")


def over_every_path(lattice, steps, symbols):
    paths = []
    for times in combinations_with_replacement(range(steps), len(symbols)):
        emitted = sum(lattice[u, t, symbols[u]] for u, t in enumerate(times))
        blanks = sum(lattice[sum(at <= t for at in times), t, 0] for t in range(steps))
        paths.append(emitted + blanks)
    return -torch.stack(paths).logsumexp(0)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(1, 4), st.lists(st.integers(1, 2), max_size=3)), min_size=1))
def test_the_transducer_loss_and_its_gradient_match_a_sum_over_every_path(cases):
    random = torch.Generator().manual_seed(len(cases))
    scores = torch.randn(len(cases), 4, 4, 3, dtype=torch.float64, generator=random)
    lattice = scores.requires_grad_().log_softmax(3)
    lengths = torch.tensor([steps for steps, _ in cases])
    symbols = torch.tensor([own + [0] * (3 - len(own)) for _, own in cases])
    fast = transducer_loss(lattice, lengths, symbols)
    naive = torch.stack([over_every_path(own, *cases[row]) for row, own in enumerate(lattice)])
    torch.testing.assert_close(fast, naive)
    gradients = [torch.autograd.grad(own.sum(), scores, retain_graph=True) for own in (fast, naive)]
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("name", TRANSCRIBERS)
def test_strings_are_learned_with_no_alignment(name, tones):
    rng = np.random.default_rng(0)
    seen, unseen = (Strings.draw(*tones(30, 1536, count), count, rng) for count in (48, 20))
    model = NeuralClassifier(name, epochs=25, width=16, batch_size=8, learning_rate=0.03)
    model.fit(seen.signals, seen.labels)
    assert model.score(unseen.signals, unseen.labels) >= 0.9
    with pytest.raises(ValueError, match="at least 640 samples"):
        model.transcribe(np.zeros((1, 600)))
    with pytest.raises(ValueError, match="signal 1 makes 4 frames, and its labels need 5"):
        model.fit(np.zeros((2, 4)), [[], ["a", "a", "b", "a"]])


@pytest.mark.parametrize("steps", [5, 68, 253])
def test_the_tcn_is_causal_and_its_last_step_sees_everything(steps):
    torch.manual_seed(0)
    network = Tcn(Sizes(1, steps, 0, 2, 16, False)).eval()
    signal = torch.randn(8, 1, steps, requires_grad=True)
    outputs = network.convolved(signal)
    seen_by_last, seen_by_middle = (
        torch.autograd.grad(outputs[..., step].sum(), signal, retain_graph=True)[0].any(0)[0]
        for step in (-1, outputs.shape[2] // 2)
    )
    assert seen_by_last.all()
    assert not seen_by_middle[int(0.6 * steps) :].any()


@pytest.mark.parametrize("kind", [Rbm, Denoiser])
def test_a_layer_learns_to_restore_its_input(kind):
    torch.manual_seed(0)
    inputs, ones = torch.randn(2, 20).repeat(32, 1), torch.ones(64)
    layer, trainer = kind(20, 8, real=True), Trainer(60, 32, "one-cycle", 0.05, 0, 1, CPU)
    trainer.train(layer, layer.loss, Examples(inputs, ones, ones, ones, ones))
    assert (layer.down(layer(inputs)) - inputs).square().mean() < 0.1 * inputs.var(0).mean()


def test_autoeeg_scores_as_hmmlearn_does(tones):
    network = NeuralClassifier("autoeeg", epochs=1).fit(*tones(12, 48, 0)).network_
    frames = torch.randn(1, 5, 3, generator=torch.Generator().manual_seed(0))
    for number, score in enumerate(network.likelihoods(frames)[0]):
        whiteners = network.whiteners[number].double()
        hmm = GaussianHMM(len(whiteners), "full")
        hmm.startprob_ = network.starts[number].exp().numpy()
        hmm.transmat_ = network.transitions[number].exp().numpy()
        hmm.means_ = network.means[number].numpy()
        hmm.covars_ = (whiteners.mT @ whiteners).inverse().numpy()
        assert score.item() == pytest.approx(hmm.score(frames[0].numpy()), rel=1e-4)
