"""A GeoDataFrame's points as coordinates, in the reference system of the job."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._audit import InvalidInputError
from ._context import positive
from ._table import Table


def system(crs: Any) -> Any:
    """A pyproj.CRS, or None."""
    if crs is None:
        return None
    import pyproj

    try:
        return pyproj.CRS.from_user_input(crs)
    except pyproj.exceptions.CRSError:
        raise InvalidInputError(
            f"crs takes a reference system such as 'EPSG:28992', not {crs!r}."
        ) from None


def in_system(shapes: Any, crs: Any, sphere: bool) -> Any:
    """Reprojected into `crs`; if that is not known, the sphere still calls for degrees."""
    if shapes.crs is None:
        return shapes if crs is None else shapes.set_crs(crs)
    if crs is None and sphere and not shapes.crs.is_geographic:
        crs = "EPSG:4326"
    return shapes if crs is None or shapes.crs == crs else shapes.to_crs(crs)


def holds_polygons(table: Table) -> bool:
    return table.shapes is not None and bool(table.shapes.geom_type.str.endswith("Polygon").any())


def at_points(table: Table, crs: Any, sphere: bool, pair: Sequence[str] | None = None) -> Table:
    """The table with its points in two columns: `pair`, or else x and y, or lon and lat."""
    sound = np.asarray((table.shapes.geom_type == "Point") & ~table.shapes.is_empty)
    if not sound.all():
        row = int(np.argmin(sound))
        shape = table.shapes.iloc[row]
        raise InvalidInputError(
            f"Row {row + 1} of {table.title} has no point. Fill it in, or leave that row out."
            if shape is None or shape.is_empty
            else f"Row {row + 1} of {table.title} is a {shape.geom_type}, where a point is needed. "
            "Take its centroid, or name the columns of the coordinates with coords=."
        )
    points = in_system(table.shapes, crs, sphere)
    degrees = sphere if points.crs is None else points.crs.is_geographic
    pair = pair or (("lon", "lat") if degrees else ("x", "y"))
    return table.located(points, {pair[0]: points.x.to_numpy(), pair[1]: points.y.to_numpy()})


def cells(region: Any, cell: float) -> Any:
    """The centres of the square cells of side `cell` that lie in the polygons of `region`.

    It takes a GeoDataFrame or a GeoSeries, and gives a GeoDataFrame of points, to predict at or to
    `place` sensors among. The grid starts at the region's north-west corner.
    """
    import geopandas

    if not holds_polygons(Table("region", region)) or cell is None:
        raise InvalidInputError("cells takes a GeoDataFrame of polygons, and the side of a cell.")
    side = positive("cell", cell)
    west, south, east, north = region.total_bounds
    if (count := (east - west) / side * (north - south) / side) > 1e8:
        raise InvalidInputError(
            f"cell is in the region's units, and {side:g} would make {count:.2g} cells. Give a "
            "larger one, or use predict_grid."
        )
    x, y = np.meshgrid(np.arange(west, east, side), np.arange(north, south, -side))
    centres = geopandas.points_from_xy(x.ravel() + side / 2, y.ravel() - side / 2, crs=region.crs)
    inside = np.unique(centres.sindex.query(region.geometry.to_numpy(), "intersects")[1])
    if not inside.size:
        raise InvalidInputError(
            f"No centre of a cell lies in the region, which is {east - west:.3g} across in its own "
            "units. Give a smaller cell."
        )
    return geopandas.GeoDataFrame(geometry=centres[inside])
