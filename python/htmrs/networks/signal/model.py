"""The two kinds of network that a `SignalClassifier` may hold."""

from htmrs._utils import checks
from htmrs._utils.storage import State
from htmrs.networks.signal.kernel_network import KernelNetwork
from htmrs.networks.signal.motif_network import MotifNetwork

Model = MotifNetwork | KernelNetwork

MOST_VALUES = 1 << 26
"""In one signal."""
# A limit on what a model file may claim.
_MOST_CHANNELS = 1 << 20


def restore(state: State) -> Model:
    channels, samples = (1, *state.settings["shape"])[-2:]
    checks.whole(channels, "channels", most=_MOST_CHANNELS)
    checks.whole(samples, "samples", most=MOST_VALUES // channels)
    return (MotifNetwork if "motifs" in state.settings else KernelNetwork).from_state(state)
