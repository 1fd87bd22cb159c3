"""Reading a picture file for a trained network."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from htmrs._utils.files import StrPath
from htmrs.io.pictures import KEPT_PIXELS, read_picture
from htmrs.networks.image.network import Network


def read_for(network: Network, path: StrPath) -> NDArray[Any]:
    """A picture as `network` takes it: stretched to the usual shape if its proportions differ."""
    picture = read_picture(path, KEPT_PIXELS)
    if network.takes((picture.shape[0], picture.shape[1])):
        return picture
    return np.asarray(
        Image.fromarray(picture).resize(network.picture_shape_[::-1], Image.Resampling.BILINEAR)
    )
