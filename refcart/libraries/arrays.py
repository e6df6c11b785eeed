"""The user's training data as arrays of doubles, which is how the libraries read them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from refcart import limits
from refcart.errors import InputError, LimitError


def doubles(data: Any, name: str) -> NDArray[np.float64]:
    """A dense array of the data. Only X may hold NaN, and nothing may be infinite."""
    if hasattr(data, "toarray"):
        if (size := data.shape[0] * data.shape[-1]) > limits.SPARSE_CELLS:
            raise LimitError(
                f"{name} has {size:,} cells, zeros included; the limit for a sparse matrix is "
                f"{limits.SPARSE_CELLS:,}."
            )
        data = data.toarray()
    try:
        if hasattr(data, "iloc"):
            data = data.to_numpy(dtype=float, na_value=np.nan)
        numbers = np.asarray(data, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold the numbers that the model saw: {error}") from None
    if np.isinf(numbers).any() or (name != "X" and np.isnan(numbers).any()):
        raise InputError(f"{name} holds a number that is not finite.")
    return numbers


def read_weights(given: Any, count: int) -> NDArray[Any] | None:
    """The rows' weights. Float32s stay so, since ensembles work on them in that precision."""
    if given is None:
        return None
    weights = doubles(given, "weights")
    if weights.ndim == 0:
        return np.full(count, weights)
    return weights.astype(np.float32) if np.asarray(given).dtype == np.float32 else weights


def check_lengths(n_rows: int, y: NDArray[Any], weights: NDArray[Any] | None) -> None:
    for name, given in (("y", y), ("weights", weights)):
        if given is not None and given.shape[:1] != (n_rows,):
            raise InputError(f"X has {n_rows:,} rows, and {name} has shape {given.shape}.")
