"""From whatever holds numbers to the arrays that the library reads."""

from datetime import date
from typing import Any

import numpy as np

from . import _capi as c
from ._audit import Floats, InvalidInputError


def require_dense(name: str, values: Any) -> None:
    if hasattr(values, "toarray"):
        raise InvalidInputError(f"{name} is sparse. Make it dense with toarray().")


def as_array(name: str, values: Any) -> Any:
    require_dense(name, values)
    if np.ma.isMaskedArray(values):
        return np.ma.filled(values.astype(float if values.dtype.kind in "biuf" else object), np.nan)
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InvalidInputError(f"{name} has rows of different lengths.") from error
    # NumPy would spell out the numbers of a list that also holds text.
    mixed = array.dtype.kind == "U" and isinstance(values, list | tuple)
    return np.array(values, object) if mixed else array


def is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def floats(name: str, values: Any) -> Floats:
    """A C-ordered array of doubles, with NaN for what is masked or missing."""
    array = as_array(name, values)
    if array.dtype.kind == "c":
        raise InvalidInputError(f"Complex data not supported: {name} must be real.")
    date_objects = array.dtype.kind == "O" and array.size and isinstance(array.flat[0], date)
    if array.dtype.kind in "mM" or date_objects:
        raise InvalidInputError(
            f"{name} holds dates or times. Name one such column with time=, or give them as "
            "numbers."
        )
    if array.dtype.kind == "O":
        array = np.where(np.vectorize(is_missing, [bool])(array), np.nan, array)
    try:
        return np.require(array, np.float64, ["C", "A", "E"])
    except ValueError as error:
        raise InvalidInputError(f"{name} must hold numbers ({error}).") from error


def per_row(name: str, values: Any, count: int) -> Floats:
    """One number a row; a single number stands for all."""
    array = floats(name, values)
    if array.ndim == 0:
        return np.full(count, array)
    if array.shape != (count,):
        raise InvalidInputError(
            f"{name} has the shape {array.shape}. Give one number for each of the {count} rows."
        )
    return array


def labels(values: Any) -> list[str | None]:
    """A factor's levels as text. A class is the same whether its number is an int or a float."""

    def label(value: Any) -> str | None:
        if is_missing(value):
            return None
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)

    return [label(value) for value in as_array("A factor", values).tolist()]


def index_of(values: Any) -> Any:
    """The index of a data frame or a series; None for anything else."""
    index = getattr(values, "index", None)
    return None if callable(index) else index


def merely_counts(index: Any) -> bool:
    """pandas also keeps a slice of the rows, or evenly spaced ids, as a range."""
    return type(index).__name__ == "RangeIndex" and (index.start, index.step) == (0, 1)


def row_labels(values: Any) -> list[Any] | None:
    """The index of a data frame or a series, unless it merely counts the rows."""
    index = index_of(values)
    return None if index is None or merely_counts(index) else list(index)


def require_same_order(first: str, ids: Any, second: str, others: Any) -> None:
    """Arrays are paired by position, which must not contradict their labels."""
    if ids is None or others is None or (hasattr(ids, "equals") and ids.equals(others)):
        return
    ids, others = list(map(str, ids)), list(map(str, others))
    if ids != others and sorted(ids) == sorted(others):
        raise InvalidInputError(
            f"{first} and {second} have the same labels in different orders. Put them in one "
            "order, or drop the labels with to_numpy()."
        )


def matrix(name: str, values: Any) -> Any:
    """A krigo_matrix; a number or a vector becomes one row, and None a matrix left out."""
    if values is None:
        return c.Matrix()
    array = np.atleast_2d(floats(name, values))
    if array.ndim != 2:
        raise InvalidInputError(f"{name} has {array.ndim} axes. Give a matrix or a vector.")
    ids = row_labels(values) if np.ndim(values) == 2 else None
    columns = getattr(values, "columns", None)
    require_same_order(f"The rows of {name}", index_of(values), "its columns", columns)
    return c.Matrix(*array.shape, c.pointer(array), c.words(ids))
