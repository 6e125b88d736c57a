"""Maps: of a fit, on a grid, at points, over zones or along a line; and of a design."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from . import _lazy
from ._audit import Floats, InvalidInputError
from ._cells import as_dates, read_times
from ._fit import Fit
from ._geo import in_system
from ._plot import figure, label
from ._prediction import Request, spread
from ._table import Sites, Table

_CELLS_A_SIDE, _POINTS_ON_A_LINE = 150, 400
_COLOURS = {"mean": "viridis", "median": "viridis", "sd": "magma_r", "above": "RdYlBu_r"}

# Draws one value for each target in the axes, with those colours, and returns what it drew.
Painter = Callable[[Any, Floats, dict[str, Any]], Any]


def _mesh(x: Floats, y: Floats) -> Painter:
    return lambda axes, values, style: axes.pcolormesh(
        x, y, values.reshape(len(y), len(x)), shading="nearest", rasterized=True, **style
    )


def _at_points(points: Floats) -> Painter:
    """Points that are cells of a grid fill them."""
    (x, columns), (y, rows) = (np.unique(axis, return_inverse=True) for axis in points[:, :2].T)
    if min(len(x), len(y)) < 3 or len(x) * len(y) > 10 * len(points) or len(points) < 50:
        return lambda axes, values, style: axes.scatter(*points[:, :2].T, 25, values, **style)

    def paint(axes: Any, values: Floats, style: dict[str, Any]) -> Any:
        cells = np.full((len(y), len(x)), np.nan)
        cells[rows, columns] = values
        return _mesh(x, y)(axes, cells, style)

    return paint


def _over_zones(shapes: Any) -> Painter:
    def paint(axes: Any, values: Floats, style: dict[str, Any]) -> Any:
        zones = shapes.to_frame("geometry").assign(value=values)
        zones.plot("value", ax=axes, edgecolor="white", linewidth=0.5, aspect=None, **style)
        return axes.collections[-1]

    return paint


def _predicted(fit: Fit, sites: Sites, request: Request) -> dict[str, Floats]:
    """The median stands first, in place of means that have exploded."""
    columns, tally, audit = fit.posterior.predict(sites, request)
    fit.announce(audit)
    if not tally.means_explode:
        return columns
    del columns["mean"]
    return fit.posterior.predict(sites, Request(("median",), request.of))[0] | columns


def _own_targets(fit: Fit, time: Any) -> tuple[Sites, list[Floats]]:
    """Square cells over the readings, or points along their one axis; and the axes."""
    layout, points = fit.layout, fit.posterior.readings.sites.coordinates
    series = len(layout.coordinates) == 1
    if layout.covariates or not len(points) or not (series or layout.places in (1, 2)):
        raise InvalidInputError(
            "A map of this model needs its covariates or further coordinates at every cell. Give "
            "the targets as X."
        )
    if bool(layout.time and not series) != (time is not None):
        raise InvalidInputError(
            "A map is of one time. Give it as time=."
            if time is None
            else "Drop time=: it is for a map of a model with a time."
        )
    places = points[:, : layout.places or 1]
    extent = float(np.ptp(places, axis=0).max()) or 1.0
    side = extent / (_CELLS_A_SIDE if layout.places == 2 else _POINTS_ON_A_LINE)
    axes = [np.arange(a.min() - extent / 30, a.max() + extent / 30, side) for a in places.T]
    if layout.geometry == "sphere":
        axes[1] = axes[1][np.abs(axes[1]) <= 90]
    columns = [own.ravel() for own in np.meshgrid(*axes)]
    if layout.time and time is not None:
        moment = read_times("time", [time], layout.time, plain=not layout.named)[0]
        columns.append(np.full(len(columns[0]), moment[0]))
    cells = np.column_stack(columns)
    outside = np.zeros(len(cells), bool)
    # Beyond the readings' convex hull, extrapolation would take up the range of the colours.
    for angle in np.linspace(0, 2 * np.pi, 48, endpoint=False) if layout.places == 2 else ():
        way = np.array([np.cos(angle), np.sin(angle)])
        outside |= cells[:, :2] @ way > (places @ way).max() + extent / 30
    return Sites(cells).blanking(outside), axes


def _on_grid(fit: Fit, X: Any, request: Request) -> tuple[dict[str, Floats], Painter]:
    import xarray as xr

    grid = _lazy.read_grid(fit.posterior, fit.layout, X, None)
    dims = [dim for dim, size in grid.sizes.items() if size != 1]
    places = xr.Dataset(coords=grid.coords).squeeze()
    names = [grid.layout.names[index] for index in grid.layout.coordinates[: grid.layout.places]]
    known = {str(name).lower(): own for name, own in places.variables.items() if own.ndim == 1}
    axes = [known[name.lower()] for name in names[:2] if name.lower() in known]
    if len(dims) != 2 or {axis.dims[0] for axis in axes} != set(dims):
        raise InvalidInputError(
            "A map takes a grid whose coordinates are two axes of place. Select one slice, or give "
            "the targets as a table."
        )
    table, wanted = _lazy.wanted_cells(grid.layout, *map(np.asarray, grid.arrays))
    if not table.count:
        raise InvalidInputError("X has no cell with all that the model needs. Give some.")
    x, y = axes
    rows = np.arange(wanted.size).reshape([grid.sizes[dim] for dim in dims])
    rows = (rows if dims[0] == y.dims[0] else rows.T).ravel()
    columns = _predicted(fit, grid.layout.sites(table), request)
    columns = {name: spread(values, ~wanted.ravel())[rows] for name, values in columns.items()}
    return columns, _mesh(x.values, y.values)


def _names(fit: Fit) -> list[str]:
    model = fit.posterior.model
    return model.variables or [model._column("value") or ""]


def _line(fit: Fit, sites: Sites, request: Request) -> Any:
    columns = _predicted(fit, sites, replace(request, columns=("mean", "lower", "upper")))
    centre = next(iter(columns))
    layout, readings, order = (
        fit.layout,
        fit.posterior.readings,
        np.argsort(sites.coordinates[:, 0]),
    )
    spell = as_dates if layout.places == 0 and layout.time and layout.time.in_days else np.asarray
    x, names = spell(sites.coordinates[order, 0]), _names(fit)
    made, grid = figure(len(names), 1 + ("above" in columns), width=7.5)
    shown = readings.sites.coordinates[:, 1:] == sites.coordinates[:1, 1:]  # those of its time
    exposure = 1 if readings.sites.exposure is None else readings.sites.exposure[:, None]
    values = (readings.values.reshape(len(shown), len(names)) / exposure)[shown.all(axis=1)]
    across = layout.names[layout.coordinates[0]]
    for variable, (name, panels) in enumerate(zip(names, grid, strict=True)):
        own = {key: a.reshape(len(x), -1)[order, variable] for key, a in columns.items()}
        band = {"alpha": 0.2, "linewidth": 0, "label": "95% interval"}
        panels[0].fill_between(x, own["lower"], own["upper"], **band)
        panels[0].plot(x, own[centre], label=centre)
        where = spell(readings.sites.coordinates[shown.all(axis=1), 0])
        panels[0].plot(where, values[:, variable], ".k", markersize=4, label="readings")
        panels[0].legend(frameon=False, fontsize="small")
        label(panels[0], "", across, name)
        if spell is as_dates:
            made.autofmt_xdate()
        for axes in panels[1:]:
            axes.plot(x, own["above"])
            label(axes, "", across, "chance of exceeding the limit")
    return made


def draw(fit: Fit, X: Any, request: Request, time: Any, rasters: Any) -> Any:
    layout = fit.layout
    if X is not None and time is not None:
        raise InvalidInputError("X has the time of its targets. Drop time=.")
    if hasattr(X, "dims"):
        columns, paint = _on_grid(fit, X, request)
    else:
        sites, axes = (
            _own_targets(fit, time) if X is None else (fit.targets(X, rasters=rasters), [])
        )
        if not len(sites):
            raise InvalidInputError("X has no rows. Give some targets.")
        if np.ptp(sites.coordinates[:, max(min(layout.places, 2), 1) :], axis=0).any():
            raise InvalidInputError("A map is of one time or level. Keep the rows of X of one.")
        if layout.places < 2:
            return _line(fit, sites, request)
        columns = _predicted(fit, sites, request)
        paint = _mesh(*axes) if axes else _at_points(sites.coordinates)
        if sites.regions:
            shapes = Table("X", X).shapes
            paint = _over_zones(in_system(shapes, layout.crs, layout.geometry == "sphere"))
    names, limits = _names(fit), request.for_each(fit.posterior.model.variables)
    made, grid = figure(len(names), len(columns), height=4.6)
    known = np.unique(fit.posterior.readings.sites.coordinates[:, :2], axis=0)
    for variable, name in enumerate(names):
        for panel, (column, values) in zip(grid[variable], columns.items(), strict=True):
            own = values.reshape(len(values), -1)[:, variable]
            ends = {"vmin": 0, "vmax": 1} if column == "above" else {}
            drawn = paint(panel, own, {"cmap": _COLOURS[column], **ends})
            made.colorbar(drawn, ax=panel, shrink=0.8)
            panel.autoscale_view()
            panel.set_autoscale_on(False)
            if len(known) <= 2000:
                panel.scatter(*known.T, 7, "black", edgecolors="white", linewidths=0.4)
            title = f"chance above {limits[variable].above}" if column == "above" else column
            label(panel, f"{name}: {title}" if name else title, *layout.pair)
            _shape(panel, layout.geometry)
    return made


class Ground(NamedTuple):
    """The places of a design's sites, of its `existing` sensors and of those `chosen`."""

    sites: Floats
    existing: Floats
    chosen: Floats
    axes: list[str]
    geometry: str


def design(found: Any, ground: Ground | None) -> Any:
    made, grid = figure(1, 2 if ground else 1, height=4.6)
    bars, order = grid[0, -1], np.arange(len(found.gains)) + 1
    gains = -found.gains if found.dropped else found.gains
    bars.bar(order, np.where(np.isinf(gains), np.nan, gains))
    for number in order[np.isinf(gains)]:  # as when it is the first to determine the trend
        bars.text(number, 0, "∞", ha="center", va="bottom", fontsize="x-large")
    bars.set_xlim(0.4, max(len(order), 1) + 0.6)
    bars.locator_params("x", integer=True, min_n_ticks=1)
    title = "loss from dropping each" if found.dropped else "gain from each"
    label(bars, title, "sensor, in order of choice")
    if ground is None:
        return made
    panel, limited = grid[0, 0], found.above is not None
    style = (
        {"cmap": _COLOURS["above"], "vmin": 0, "vmax": 1} if limited else {"cmap": _COLOURS["sd"]}
    )
    drawn = _at_points(ground.sites)(panel, found.above if limited else found.sd_after, style)
    made.colorbar(drawn, ax=panel, shrink=0.8)
    if len(ground.existing):
        dots = {"edgecolors": "white", "linewidths": 0.4, "label": "existing"}
        panel.scatter(*ground.existing.T, 9, "black", **dots)
    name = "dropped" if found.dropped else "new"
    panel.scatter(*ground.chosen.T, 130, "white", edgecolors="black", label=name, clip_on=False)
    for number, place in zip(order, ground.chosen, strict=True):
        panel.annotate(str(number), place, ha="center", va="center_baseline", fontsize="x-small")
    made.legend(loc="outside lower left", ncols=2, frameon=False, fontsize="small")
    label(panel, "chance of exceeding the limit" if limited else "sd afterwards", *ground.axes)
    _shape(panel, ground.geometry)
    return made


def _shape(panel: Any, geometry: str) -> None:
    """A map keeps its proportions; the inputs of a simulator, which differ in kind, do not."""
    (west, east), (south, north) = panel.get_xlim(), panel.get_ylim()
    if geometry == "sphere":
        panel.set_aspect(1 / max(np.cos(np.radians((south + north) / 2)), 0.2))
    elif 0.1 < abs((east - west) / (north - south)) < 10:
        panel.set_aspect("equal")
    panel.ticklabel_format(useOffset=False, style="plain")
    panel.locator_params(nbins=4)
