"""Pictures as users pass them, checked, and handed to Rust with as little copying as possible."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from htmrs._utils import checks

PictureInput = ArrayLike | Sequence[ArrayLike]
Stack = NDArray[Any]

# A limit on memory: 512 MiB a picture, as float32.
MAX_PIXELS = 1 << 27
# A batch bounds the memory for converted pixels and for results on their way out.
_BATCH_PIXELS, _BATCH_PICTURES = 1 << 22, 4096
# The weights of red, green and blue in ITU-R BT.601.
_LUMINANCE = np.array([0.299, 0.587, 0.114], np.float32)


class Pictures:
    """An array of pictures, grey or in colour, or a list of them in any sizes."""

    def __init__(self, X: PictureInput, flat_shape: tuple[int, int] | None = None) -> None:
        if getattr(X, "dtype", None) == np.object_:
            X = np.asarray(X).tolist()
        self.is_list = _is_list_of_pictures(X)
        self.came_flat = False
        if self.is_list:
            self._arrays = [_checked(np.asarray(picture)[None], None) for picture in X]  # type: ignore[union-attr]
        else:
            array = np.asarray(X)
            self._arrays, self.came_flat = [_checked(array, flat_shape)], array.ndim == 2

    def __len__(self) -> int:
        return len(self._arrays) if self.is_list else len(self._arrays[0])

    def shapes(self) -> list[tuple[int, int]]:
        """The height and width of each picture of a list, or once for all those of an array."""
        return [array.shape[1:3] for array in self._arrays]

    def grey_range(self) -> tuple[float, float, bool]:
        """The lowest and the highest value, and whether their type holds only whole numbers."""
        lows, highs = zip(*((float(a.min()), float(a.max())) for a in self._arrays), strict=True)
        return min(lows), max(highs), all(array.dtype.kind != "f" for array in self._arrays)

    def stacks(self, indices: NDArray[np.intp] | None = None) -> list[Stack]:
        """All the pictures, or those at `indices`, as Rust takes them."""
        if indices is None:
            return [_grey(array) for array in self._arrays]
        if self.is_list:
            return [_grey(self._arrays[index]) for index in indices]
        return [_grey(self._arrays[0][indices])]

    def batches(self, limit: int = _BATCH_PICTURES) -> Iterator[list[Stack]]:
        """Like `stacks`, a bounded number of pictures at a time."""
        if self.is_list:
            step = min(limit, _step(max(array.size for array in self._arrays)))
            for start in range(0, len(self), step):
                yield [_grey(array) for array in self._arrays[start : start + step]]
        else:
            array = self._arrays[0]
            borrowed = len(array) == 1 or np.may_share_memory(_grey(array[:2]), array)
            step = limit if borrowed else min(limit, _step(array[0].size))
            for start in range(0, len(array), step):
                yield [_grey(array[start : start + step])]


def _step(pixels: int) -> int:
    return max(4, _BATCH_PIXELS // pixels)


def _is_list_of_pictures(X: Any) -> bool:
    # A list of separate arrays is never stacked, which would copy it.
    return isinstance(X, list | tuple) and len(X) > 0 and np.ndim(X[0]) >= 2


def _checked(array: NDArray[Any], flat_shape: tuple[int, int] | None) -> NDArray[Any]:
    if array.ndim == 2 and flat_shape and array.shape[1] == flat_shape[0] * flat_shape[1]:
        array = array.reshape(-1, *flat_shape)
    if array.ndim == 2:
        raise ValueError(
            f"pictures must have shape (n, height, width), got {array.shape}; pass one picture "
            "as X[None], and for flattened pictures set image_shape to their height and width"
        )
    if array.ndim == 3 and array.shape[2] == 3 and min(array.shape[:2]) >= 16:
        raise ValueError(f"shape {array.shape} looks like one colour picture; pass it as X[None]")
    if array.ndim == 4 and array.shape[3] not in (1, 3):
        raise ValueError(
            f"colour pictures must have shape (n, height, width, 3), got {array.shape}"
        )
    colour = ("channels",) if array.ndim == 4 else ()
    checks.array(array, "pictures", ("n", "height", "width", *colour))
    if array.shape[1] * array.shape[2] > MAX_PIXELS:
        raise ValueError(f"a picture may have {MAX_PIXELS:,} pixels, got {array.shape[1:3]}")
    return array


def _grey(array: NDArray[Any]) -> Stack:
    if array.ndim == 4 and array.shape[3] == 3:
        # A few at a time, because the product takes sixteen bytes a pixel.
        grey = np.empty(array.shape[:3], np.uint8 if array.dtype == np.uint8 else np.float32)
        for start in range(0, len(array), step := _step(array[0].size)):
            part = array[start : start + step] @ _LUMINANCE
            grey[start : start + step] = np.rint(part) if grey.dtype == np.uint8 else part
        return grey
    array = array[..., 0] if array.ndim == 4 else array
    return checks.packed(
        array, np.uint8 if array.dtype.kind == "b" or array.dtype == np.uint8 else np.float32
    )
