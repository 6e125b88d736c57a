"""The one reading that a loop hands to `update`, as a table of one row."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ._audit import InvalidInputError
from ._layout import Layout
from ._setup import Rows
from ._table import Table


def _cells(row: Any) -> dict[Any, list[Any]]:
    return {name: [cell] for name, cell in row.items()}


def _as_table(X: Any, layout: Layout) -> Any:
    if isinstance(X, Mapping):
        return X if any(map(np.ndim, X.values())) else _cells(X)
    if hasattr(X, "to_crs") or getattr(getattr(X, "dtype", None), "names", None):
        return X
    if not (np.isscalar(X) or isinstance(X, list | tuple) or getattr(X, "ndim", 0) == 1):
        return X
    if hasattr(X, "items") and any(isinstance(name, str) for name in X.index):
        if layout.from_shapes and any(hasattr(cell, "geom_type") for cell in X):
            raise InvalidInputError(
                "A row of a GeoDataFrame has lost its reference system. Give a frame of that one "
                "row, as in wells.iloc[[5]]."
            )
        return _cells(X)
    cells = [X] if np.isscalar(X) else list(X)
    if any(map(np.ndim, cells)):
        return X
    return [[cell] for cell in cells] if len(layout.used) == 1 else [cells]


def as_rows(X: Any, rows: Rows, layout: Layout, several: bool) -> tuple[Any, Rows]:
    """The fit tells what a 1-D `X` is: one site, or with a single column, one site an entry."""
    table = _as_table(X, layout)
    if table is X:
        return X, rows

    def column(cell: Any) -> Any:
        named = isinstance(cell, str) and Table("X", table).has(cell)
        return [cell] if np.isscalar(cell) and not named else cell

    y, ends = column(rows.y), rows.interval
    if several and np.ndim(y) == 1 and not all(isinstance(name, str) for name in y):
        y = _cells(y) if hasattr(y, "items") else [y]
    ends = list(map(column, ends)) if isinstance(ends, list | tuple) else ends
    return table, replace(rows, y=y, censored=column(rows.censored), interval=ends)
