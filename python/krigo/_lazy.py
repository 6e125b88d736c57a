"""Prediction block by block: Dask arrays, and grids as xarray."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from . import _units
from ._arrays import floats, is_missing
from ._audit import AuditWarning, Floats, InvalidInputError, warn
from ._cells import as_dates, read_times
from ._cf import decoded, reference_system
from ._context import announce
from ._layout import Layout, respelt
from ._posterior import Posterior
from ._prediction import Request, by_variable
from ._table import Sites, Table, listed, require_rows


def is_lazy(values: Any) -> bool:
    module = sys.modules.get("dask.array")
    return module is not None and isinstance(values, module.Array)


class Parcel:
    """A posterior on its way to a worker.

    Dask may drop a worker's copy between tasks. Each process keeps the last one that arrived, so
    that it factors a model only once.
    """

    latest: "Parcel | None" = None

    def __init__(self, posterior: Posterior) -> None:
        self.posterior = posterior

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrive, (self.posterior,)


def _arrive(posterior: Posterior) -> Parcel:
    parcel = Parcel.latest
    if parcel is None or parcel.posterior.token != posterior.token:
        parcel = Parcel.latest = Parcel(posterior)
    return parcel


def _shipped(posterior: Posterior) -> Any:
    """One node of the graph, which every block depends on. Unlike scattered data, it survives the
    loss of a worker."""
    from dask import delayed

    return delayed(Parcel(posterior), name=f"krigo-model-{posterior.token}", traverse=False)


def _warn_the_client(message: str) -> None:
    getattr(sys.modules.get("distributed"), "warn", warn)(message, AuditWarning)


def _names(posterior: Posterior, request: Request) -> list[str]:
    variables = posterior.model.variables
    return list(
        by_variable(dict.fromkeys(request.names, np.empty(len(variables or ()))), variables)
    )


def _predict(parcel: Parcel, layout: Layout, request: Request, table: Table, lazy: bool) -> Floats:
    """One row for each of `_names`. Dask runs blocks side by side, so each takes one thread."""
    columns, _, audit = parcel.posterior.predict(layout.sites(table), request, 1 if lazy else None)
    announce(audit, _warn_the_client if lazy else warn)
    return np.stack(list(by_variable(columns, parcel.posterior.model.variables).values()))


def _rows(parcel: Parcel, block: Any, *, layout: Layout, request: Request) -> Floats:
    return _predict(parcel, layout, request, Table("a block of X", block), lazy=True)


def predict_rows(posterior: Posterior, layout: Layout, request: Request, X: Any) -> list[Any]:
    import dask.array as da

    require_rows("X", X.shape)
    layout.positions("X", X.shape[1])
    stacked = da.blockwise(
        *(_rows, "ki", _shipped(posterior), None, X, "ij"),
        layout=layout,
        request=request,
        new_axes={"k": len(_names(posterior, request))},
        concatenate=True,
        meta=np.empty((0, 0)),
        token="krigo-predict",
    )
    count, several = len(request.names), posterior.model.variables
    return [stacked[index::count].T if several else stacked[index] for index in range(count)]


def wanted_cells(layout: Layout, *arrays: Any) -> tuple[Table, Any]:
    """`arrays` are the mask and the layout's columns, which broadcast to a block's shape. Gives the
    cells that have all of them, and where those are."""
    mask, *columns = np.broadcast_arrays(*arrays)
    wanted = mask.astype(bool)
    for column in (mask, *columns[len(layout.coordinates) :]):
        if column.dtype.kind in "fO":
            numeric = column.dtype.kind == "f"
            wanted &= ~(np.isnan if numeric else np.vectorize(is_missing, [bool]))(column)
    names = [layout.names[index] for index in layout.used]
    cells = {name: column[wanted] for name, column in zip(names, columns, strict=True)}
    return Table("the grid", cells), wanted


def _cells(
    parcel: Parcel, *arrays: Any, layout: Layout, request: Request, lazy: bool = True
) -> Floats:
    table, wanted = wanted_cells(layout, *arrays)
    out = np.full((len(_names(parcel.posterior, request)), *wanted.shape), np.nan)
    if table.count:
        out[:, wanted] = _predict(parcel, layout, request, table, lazy)
    return out


def _named(layout: Layout, names: list[str]) -> Layout:
    """After a fit to a plain array, only the usual names can tell which axis is which."""
    if layout.named:
        own = list(layout.names)
        spelt = respelt([own[index] for index in layout.coordinates], names)
        for index, name in zip(layout.coordinates, spelt, strict=True):
            own[index] = name
        return replace(layout, names=tuple(own))
    pair = respelt(layout.pair, names)
    if (
        not set(map(str.lower, pair)) <= set(map(str.lower, names))
        or len(layout.used) != 2
        or layout.places != 2
    ):
        raise InvalidInputError(
            "The model was fitted to an array, so it can only take a grid of x and y (on the "
            "sphere, lon and lat). Fit it to a data frame or a dict, whose names match the grid's."
        )
    return replace(
        layout, names=tuple(pair), named=True, coordinates=(0, 1), noise=None, exposure=None
    )


def variable_called(grid: Any, name: str) -> Any:
    known = {str(own).lower(): own for own in grid.variables}
    if name.lower() not in known:
        raise InvalidInputError(
            f"The grid has no coordinate or variable '{name}'. It has "
            f"{', '.join(map(str, grid.variables))}."
        )
    return grid.variables[name if name in grid.variables else known[name.lower()]]


def corners(layout: Layout, grid: Any) -> Sites | None:
    """Of a grid that has the coordinates of place as its axes."""
    axes = getattr(grid, "coords", grid)
    names = [layout.names[index] for index in layout.coordinates[: layout.places]]
    if not isinstance(axes, Mapping) or not names:
        return None
    names = respelt(names if layout.named else ["x", "y"], list(map(str, axes)))
    if len(names) != layout.places or not all(np.ndim(axes.get(name, 0)) == 1 for name in names):
        return None
    values = [floats(name, axes[name]) for name in names]
    if not all(axis.size and np.isfinite(axis).all() for axis in values):
        return None
    return Sites(np.array([[end(axis) for axis in values] for end in (np.min, np.max)]))


def _variables(grid: Any, layout: Layout, mask: Any) -> tuple[list[Any], list[Any]]:
    """The mask and the layout's columns as xarray variables, and the dimensions of the result."""
    import xarray as xr

    variables = [variable_called(grid, layout.names[index]) for index in layout.used]
    used = dict.fromkeys(dim for variable in variables[::-1] for dim in variable.dims)
    widest = max(grid.variables.values(), key=lambda v: len(set(v.dims) & set(used)))
    times = variables[len(layout.coordinates) - 1].dims if layout.time else ()
    order = dict.fromkeys(
        [*(times if len(times) == 1 else ()), *(widest.dims if widest.ndim > 1 else ()), *used]
    )
    dims = [dim for dim in order if dim in used]
    if isinstance(mask, str):
        mask = variable_called(grid, mask)
    elif isinstance(mask, xr.DataArray):
        try:
            mask = xr.align(mask, grid, join="exact", copy=False)[0].variable
        except ValueError as error:
            raise InvalidInputError(
                "mask has other coordinates than the grid. Resample it, as with reindex_like."
            ) from error
    elif mask is None:
        mask = xr.Variable((), True)
    elif np.shape(mask) == tuple(grid.sizes[dim] for dim in dims):
        mask = xr.Variable(dims, mask)
    if not isinstance(mask, xr.Variable) or not set(mask.dims) <= set(dims):
        sizes = " by ".join(f"{grid.sizes[dim]} ({dim})" for dim in dims)
        raise InvalidInputError(f"mask does not fit the grid, which is {sizes}.")
    return [mask, *variables], dims


class Grid(NamedTuple):
    """A grid as it is predicted: `arrays` for `wanted_cells` under `layout`, and what labels the
    results. `tie` is the attributes that tie each to its reference system."""

    layout: Layout
    arrays: list[Any]
    sizes: dict[Any, int]
    coords: dict[Any, Any]
    tie: Any


def read_grid(posterior: Posterior, layout: Layout, grid: Any, mask: Any) -> Grid:
    import xarray as xr

    if isinstance(grid, xr.DataArray):
        grid = grid.to_dataset(name=grid.name if grid.name not in (None, *grid.coords) else "_")
    elif not isinstance(grid, xr.Dataset):
        if not isinstance(grid, Mapping) or any(np.ndim(axis) > 1 for axis in grid.values()):
            raise InvalidInputError(
                "grid takes an xarray object, or a dict of axes like {'x': [0, 1], 'y': [0, 1]}."
            )
        grid = xr.Dataset(coords=grid)
    layout = _named(layout, [str(name) for name in grid.variables])
    variables, dims = _variables(grid, layout, mask)
    coords = {name: axis for name, axis in grid.coords.items() if set(axis.dims) <= set(dims)}
    if layout.time:  # read once, since a block alone may not tell the day from the month
        position = len(layout.coordinates)
        name, own = layout.names[layout.coordinates[-1]], variables[position]
        cells = own.to_index() if own.ndim == 1 else own.values.ravel()
        times = read_times(f"The grid's '{name}'", cells, layout.time, plain=False)[0]
        variables[position] = xr.Variable(own.dims, times.reshape(own.shape))
        if layout.time.in_days and own.dtype.kind != "M" and name in coords:
            coords[name] = xr.Variable(own.dims, as_dates(times).reshape(own.shape))
    system, tie = reference_system(grid, variables[::-1])
    if layout.places >= 2:
        posterior.model._require_unit(_units.of_grid(variables[1], system, tie))
    names = ["mask", *(layout.names[index] for index in layout.used)]
    # A coordinate's valid range, such as ±180°, says nothing of where there are data.
    axes = {layout.names[index] for index in layout.coordinates}
    # Each array gets every axis, but only of length 1 where it does not vary.
    arrays = [
        decoded(name, variable, limited=name not in axes).set_dims(dims).data
        for name, variable in zip(names, variables, strict=True)
    ]
    sizes = {dim: grid.sizes[dim] for dim in dims}
    return Grid(replace(layout, time=None), arrays, sizes, coords | system, tie)


def predict_grid(
    posterior: Posterior, layout: Layout, request: Request, grid: Any, mask: Any, chunks: Any
) -> Any:
    import xarray as xr

    layout, arrays, sizes, coords, tie = read_grid(posterior, layout, grid, mask)
    if chunks is None and not any(map(is_lazy, arrays)):
        stacked = _cells(Parcel(posterior), *arrays, layout=layout, request=request, lazy=False)
    else:
        stacked = _lazy_cells(posterior, layout, request, arrays, _blocks(arrays, sizes, chunks))
    model = posterior.model
    about = {"kernel": model.kernel, "noise_sd": model.noise_sd, "engine": posterior.engine.name}
    # Raster libraries read "transform" as the grid's affine map.
    if set(listed(model.transform)) != {"none"}:
        about["model_transform"] = model.transform
    return xr.Dataset(
        {name: (list(sizes), stacked[i], tie) for i, name in enumerate(_names(posterior, request))},
        coords,
        {name: value for name, value in about.items() if value is not None},
    )


def _blocks(arrays: list[Any], sizes: dict[Any, int], chunks: Any) -> Any:
    """The blocks' lengths along each axis: as asked, or else those of the lazy arrays."""
    import dask.array as da

    shape = tuple(sizes.values())
    if chunks is None:
        lazy = list(filter(is_lazy, arrays))
        chunks = tuple(
            next((array.chunksize[axis] for array in lazy if array.shape[axis] == size), "auto")
            for axis, size in enumerate(shape)
        )
    elif isinstance(chunks, dict):
        if unknown := set(chunks) - set(sizes):
            raise InvalidInputError(
                f"chunks names {unknown.pop()!r}, which is no axis of the grid."
            )
        chunks = tuple(chunks.get(dim, -1) for dim in sizes)
    # A cell takes some 200 bytes while it is predicted, so "auto" means a million of them.
    return da.core.normalize_chunks(chunks, shape, limit=8 << 20, dtype=np.dtype(float))


def _lazy_cells(
    posterior: Posterior, layout: Layout, request: Request, arrays: list[Any], blocks: Any
) -> Any:
    import dask.array as da

    axes = tuple(range(len(blocks)))
    arguments = []
    for array in arrays:
        own = tuple(b if n > 1 else n for b, n in zip(blocks, array.shape, strict=True))
        arguments += [array.rechunk(own) if is_lazy(array) else da.from_array(array, own), axes]
    return da.blockwise(
        *(_cells, (-1, *axes), _shipped(posterior), None, *arguments),
        layout=layout,
        request=request,
        new_axes={-1: len(_names(posterior, request))},
        meta=np.empty((0,) * (len(axes) + 1)),
        token="krigo-grid",
        align_arrays=False,
        adjust_chunks=dict(enumerate(blocks)),
    )
