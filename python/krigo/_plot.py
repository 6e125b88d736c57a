"""Matplotlib figures. Each function makes a new one through pyplot, and returns it."""

from itertools import combinations_with_replacement
from statistics import NormalDist
from typing import Any

import numpy as np

_BLUE, _GREY = "#2a6fb0", "#6e7781"


def figure(rows: int, columns: int, height: float = 3.8, width: float = 4.8) -> tuple[Any, Any]:
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("Plots need Matplotlib: pip install 'krigo[plot]'.") from error
    size = width * columns, height * rows
    made: tuple[Any, Any] = pyplot.subplots(
        rows, columns, figsize=size, layout="constrained", squeeze=False
    )
    return made


def label(axes: Any, title: str = "", x: str = "", y: str = "") -> None:
    """A name with dollar signs stays text."""
    axes.set_title(title, parse_math=False, loc="left", fontsize="medium")
    axes.set_xlabel(x, parse_math=False)
    axes.set_ylabel(y, parse_math=False)


def _curves(axes: Any, table: dict[str, Any], rows: Any, colour: Any, name: str | None) -> None:
    """Without a `name` it is the only set of points in its panel, and has a band."""
    own = {key: values[rows] for key, values in table.items()}
    x, model = own["distance"], own["expected" if np.isfinite(own["expected"]).any() else "model"]
    sizes = 10 + 30 * np.sqrt(own["pairs"] / table["pairs"].max())
    axes.scatter(x, own["semivariance"], sizes, [colour], label=name or "readings", zorder=3)
    if np.isfinite(model).any():
        axes.plot(x, model, color=colour if name else _GREY, label=None if name else "model")
    if not name and np.isfinite(own["lower"]).any():
        band = {"color": _GREY, "alpha": 0.18, "linewidth": 0, "label": "its 95% band"}
        axes.fill_between(x, own["lower"], own["upper"], **band)


def variogram(found: Any) -> Any:
    table = found.to_dict()
    every = np.ones(len(found.distance), bool)
    any_direction = np.isnan(table.get("azimuth", every * np.nan))
    same_time = table.get("time_lag", every * 0.0) == 0
    # Each panel is a title, and its sets of points by name.
    panels: list[tuple[str, dict[Any, Any]]] = []
    if found.first is not None:
        names = dict.fromkeys([*found.first, *found.second])
        for a, b in combinations_with_replacement(names, 2):
            rows = (found.first == a) & (found.second == b) & any_direction & same_time
            panels += [(a if a == b else f"{a} with {b}", {None: rows})] * bool(rows.any())
    else:
        title = "At one time" if found.time_lag is not None else "In any direction"
        panels.append((title, {None: any_direction & same_time}))
        if found.azimuth is not None:
            angles = np.unique(found.azimuth[~any_direction])
            sets = {f"{angle:g}°": (found.azimuth == angle) & same_time for angle in angles}
            panels.append(("By direction, from north", sets))
        if found.time_lag is not None:
            lags = np.unique(found.time_lag)
            sets = {f"{lag:.3g}": (found.time_lag == lag) & any_direction for lag in lags}
            panels.append(("By time lag", sets))
    columns = min(len(panels), 3)
    made, grid = figure(-(-len(panels) // columns), columns)
    from matplotlib import colormaps

    for axes, (title, groups) in zip(grid.flat, panels, strict=False):
        for k, (name, rows) in enumerate(groups.items()):
            colour = colormaps["viridis"](0.9 * k / max(len(groups) - 1, 1)) if name else _BLUE
            _curves(axes, table, rows, colour, name)
        scale = f" of {found.scale}" if found.scale and found.first is None else ""
        label(axes, title, "distance", "semivariance" + scale)
        axes.set_xlim(left=0)
        axes.set_ylim(bottom=min(0, table["semivariance"].min()))
        beside = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
        axes.legend(frameon=False, fontsize="small", **({} if None in groups else beside))
    for axes in grid.flat[len(panels) :]:
        axes.remove()
    return made


def _agreement(axes: Any, own: dict[str, Any], censored: Any, title: str) -> None:
    plain = ~censored
    axes.scatter(own["mean"][plain], own["observed"][plain], 14, _BLUE, alpha=0.7, linewidths=0)
    if censored.any():
        style = {"marker": "v", "facecolors": "none", "edgecolors": _BLUE, "label": "censored"}
        axes.scatter(own["mean"][censored], own["observed"][censored], 20, **style)
        axes.legend(fontsize="small")
    start = float(np.mean(own["mean"]))
    axes.axline((start, start), slope=1, color=_GREY, linewidth=1)
    label(axes, title, "prediction", "reading")


def _coverage(axes: Any, scores: Any, spans: Any, title: str) -> None:
    """A count or a censored reading spans ranks, of which the share inside an interval counts."""
    ranks, half = np.vectorize(NormalDist().cdf, [float])(scores), np.maximum(spans, 1e-9) / 2
    levels = np.linspace(0, 1, 51)
    held = [
        np.mean(np.clip(np.minimum(ranks + half, b) - np.maximum(ranks - half, a), 0, 1) / half / 2)
        for a, b in zip((1 - levels) / 2, (1 + levels) / 2, strict=True)
    ]
    doubt = 1.96 * np.sqrt(levels * (1 - levels) / len(ranks))
    band = {"color": _GREY, "alpha": 0.18, "linewidth": 0, "label": "95% band, if independent"}
    axes.fill_between(100 * levels, 100 * (levels - doubt), 100 * (levels + doubt), **band)
    axes.plot(100 * levels, 100 * np.array(held), color=_BLUE)
    axes.set(xlim=(0, 100), ylim=(0, 100))
    axes.legend(frameon=False, fontsize="small", loc="upper left")
    label(axes, title, "central interval (%)", "readings within it (%)")


def _chances(left: Any, right: Any, own: dict[str, Any], brier: float) -> None:
    for outcome, name, colour in (0, "absent", _GREY), (1, "present", _BLUE):
        chances = own["mean"][own["observed"] == outcome]
        left.hist(chances, np.linspace(0, 1, 21), color=colour, alpha=0.6, label=name)
    left.legend(frameon=False, fontsize="small")
    label(left, f"Brier score {brier:.3g}", "predicted chance", "readings")
    classes = np.array_split(np.argsort(own["mean"]), int(np.clip(len(own["mean"]) // 20, 1, 10)))
    points = [[own[name][rows].mean() for rows in classes] for name in ("mean", "observed")]
    right.plot([0, 1], [0, 1], color=_GREY, linewidth=1)
    right.plot(*points, "o-", color=_BLUE)
    label(right, "Reliability", "predicted chance", "share present")


def validation(found: Any) -> Any:
    names = found.variables or [None]
    shown = [(v, name) for v, name in enumerate(names) if not name or name in found.scores]
    made, grid = figure(len(shown), 2)
    arrays = {"mean": found.mean, "score": found.normal_score, **found._drawn}
    for (left, right), (variable, name) in zip(grid, shown, strict=True):
        own = {key: values.reshape(len(values), -1)[:, variable] for key, values in arrays.items()}
        own = {key: values[np.isfinite(own["mean"])] for key, values in own.items()}
        scores = found.scores[name] if name else found.scores
        if scores.brier is not None:
            _chances(left, right, own, scores.brier)
            continue
        _agreement(
            left, own, own["censored"], f"{name + ': ' if name else ''}RMSE {scores.rmse:.3g}"
        )
        if np.isnan(scores.coverage95):
            right.remove()
        else:
            title = f"{100 * scores.coverage95:.1f}% lie in their 95% interval"
            _coverage(right, own["score"], own["span"], title)
    return made
