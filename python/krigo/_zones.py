"""Polygons to average over, and the rasters that give the covariates within them."""

import ctypes
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _capi as c
from . import _units
from ._arrays import floats, labels
from ._audit import Floats, InvalidInputError
from ._capi import lib
from ._cf import decoded, reference_system
from ._context import Context
from ._geo import holds_polygons, in_system
from ._layout import Layout, respelt
from ._model import Model
from ._table import Sites, Table


def _zone(shape: Any) -> Any:
    rings = [
        c.Ring(len(corners), c.pointer(corners), position > 0)
        for part in getattr(shape, "geoms", [shape])
        if not part.is_empty
        for position, ring in enumerate([part.exterior, *part.interiors])
        for corners in [np.array(np.asarray(ring.coords)[:, :2], order="C")]
    ]
    return c.Zone(len(rings), c.array_of(c.Ring, rings))


class _Raster:
    """A place takes the value of the cell that holds it, and NaN outside."""

    def __init__(self, name: str, array: Any, pair: Sequence[str], model: Model) -> None:
        spelt = {str(dim).lower(): dim for dim in getattr(array, "dims", ())}
        dims = [spelt.get(axis.lower()) for axis in respelt(pair, list(spelt))]
        if not all(dim in getattr(array, "coords", ()) and array.sizes[dim] > 1 for dim in dims):
            raise InvalidInputError(
                f"The raster '{name}' must be an xarray over the axes {pair[0]} and {pair[1]}."
            )
        if array.size != array.sizes[dims[0]] * array.sizes[dims[1]]:
            raise InvalidInputError(f"The raster '{name}' has several layers. Select one.")
        array = array.squeeze().sortby(dims).transpose(*dims)
        system = reference_system(array.to_dataset(name="_"), [array.variable])
        model._require_unit(_units.of_grid(array[dims[0]], *system))
        self.values = decoded(name, array.variable, limited=True).values
        self.edges = []
        for dim in dims:
            centres = floats(str(dim), array[dim])
            padded = np.pad(centres, 1, "reflect", reflect_type="odd")
            self.edges.append((padded[:-1] + padded[1:]) / 2)

    def at(self, places: Floats) -> Any:
        # A cell has its western and northern edges, as in a GeoTIFF.
        column = np.searchsorted(self.edges[0], places[:, 0], "right") - 1
        row = np.searchsorted(self.edges[1], places[:, 1], "left") - 1
        columns, rows = self.values.shape
        inside = (column >= 0) & (column < columns) & (row >= 0) & (row < rows)
        found = np.full(len(places), np.nan, float if self.values.dtype.kind in "biuf" else object)
        found[inside] = self.values[column[inside], row[inside]]
        return found


@dataclass(frozen=True)
class Regions:
    """A krigo_zone and an area for each of some sites, and the rasters by covariate."""

    zones: list[Any]
    areas: Floats
    rasters: dict[str, _Raster]

    def take(self, rows: NDArray[np.intp]) -> "Regions":
        return replace(self, zones=[self.zones[row] for row in rows], areas=self.areas[rows])

    def native(self, context: Context, sites: Sites) -> Any:
        """A pointer to a krigo_regions, for calls with that context."""
        regions = c.Regions(c.array_of(c.Zone, self.zones))
        held: list[Any] = []  # what the library reads until the next call

        def sample(_: Any, count: int, places: Any, targets: Any, out: Any) -> None:
            where = np.ctypeslib.as_array(places, (count, sites.coordinates.shape[1]))
            own = sites.take(np.ctypeslib.as_array(targets, (count,)).astype(np.intp))
            covariates = []
            for name, values in own.covariates:
                if name in self.rasters:
                    cells = sites.missing.blank(name, self.rasters[name].at(where))[0]
                    values = labels(cells) if isinstance(values, list) else floats(name, cells)
                covariates.append((name, values))
            held[:] = [Sites(where, tuple(covariates)).native()]
            out[0] = held[0].covariates

        if self.rasters:
            regions.covariates = c.Sampler(context.guarded(sample))
        return c.array_of(c.Regions, [regions])


def _rasters(given: Any, layout: Layout, model: Model) -> dict[str, _Raster]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise InvalidInputError(
            "rasters takes an xarray Dataset, or a dict such as {'dist': array}."
        )
    names = [layout.names[index] for index in layout.covariates]
    found = {n: _Raster(n, given[n], layout.pair, model) for n in names if n in given}
    if not found:
        raise InvalidInputError(
            f"rasters has none of the model's covariates, which are {', '.join(names) or 'none'}."
        )
    return found


def zone_sites(table: Table, layout: Layout, model: Model, rasters: Any) -> Sites:
    """The zones' centroids, with their `regions`. A row without a shape is blank."""
    if not holds_polygons(table):
        raise InvalidInputError(f"{table.title} must be a GeoDataFrame of polygons.")
    if layout.places != 2:
        raise InvalidInputError(
            "Zones are polygons, so they need two coordinates of place. In a solid or along a "
            "line, use block=."
        )
    shapes = in_system(table.shapes, layout.crs, layout.geometry == "sphere")
    empty = np.array([shape is None or shape.is_empty for shape in shapes])
    zones, areas = [c.Zone()] * table.count, np.full(table.count, np.nan)
    centroids = np.empty((table.count, 2))
    context, geometry = Context(), c.GEOMETRIES.index(layout.geometry)
    for row, shape in enumerate(shapes):
        if empty[row]:
            continue
        if not shape.geom_type.endswith("Polygon"):
            raise InvalidInputError(
                f"Row {row + 1} of {table.title} is a {shape.geom_type}. Keep only the polygons."
            )
        zones[row], area = _zone(shape), ctypes.c_double()
        title = c.encoded(f"on row {row + 1} of {table.title}")
        arguments = geometry, zones[row], title, area, c.pointer(centroids[row])
        context.call(lib.krigo_zone_measure, *arguments)
        areas[row] = area.value
    centroids[empty] = centroids[np.argmin(empty)]
    model._require_unit(_units.of_system(shapes.crs))
    found = _rasters(rasters, layout, model)
    for name in (layout.names[index] for index in layout.covariates):
        if name not in found and not table.has(name):
            raise InvalidInputError(
                f"The covariate '{name}' is not known within the zones. Give it in rasters=, or as "
                f"a column of {table.title}."
            )
    columns = {layout.names[i]: centroids[:, k] for k, i in enumerate(layout.coordinates[:2])}
    columns |= {name: raster.at(centroids) for name, raster in found.items()}
    sites = layout.sites(table.located(shapes, columns))
    if empty.any():
        lost = f"{empty.sum()} of the rows of {table.title} have no shape, and get no result."
        sites = sites.noting("targets_left_out", lost)
    return replace(sites, regions=Regions(zones, areas, found)).blanking(empty)
