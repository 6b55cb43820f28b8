"""Arrays with one entry a node."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


def zeros(size: int) -> Ints:
    return np.zeros(size, np.int64)


def with_room_for(array: Ints, size: int) -> Ints:
    if len(array) >= size:
        return array
    return np.concatenate((array, zeros(max(size, len(array) * 5 // 4) - len(array))))


def highest(array: Ints) -> int:
    """A third of the cost of `array.max()`."""
    return array.item(array.argmax())


def lowest(array: Ints) -> int:
    return array.item(array.argmin())
