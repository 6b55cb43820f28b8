"""Arrays with one entry a node."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


def zeros(size: int) -> Ints:
    return np.zeros(size, np.int64)


def with_room_for(array: Ints, size: int) -> Ints:
    return array if len(array) >= size else np.concatenate((array, zeros(max(size, 2 * len(array)) - len(array))))
