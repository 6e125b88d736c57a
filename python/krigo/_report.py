"""The HTML report, which the package's own copy of the program writes from temporary files."""

import csv
import json
import subprocess
import warnings
from dataclasses import asdict
from html import escape
from inspect import signature
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from . import _capi as c
from ._audit import ERRORS, FailedError, Floats, InvalidInputError
from ._cells import as_dates
from ._context import number
from ._fit import Fit
from ._geo import in_system
from ._model import FilePath, Model
from ._table import Sites, Table, bare, listed

_CELLS_A_SIDE = 160


def _spelt(numbers: Floats) -> list[str]:
    return [repr(x) if np.isfinite(x) else "" for x in numbers.tolist()]


class _Files:
    """The fit's readings and model under column names that agree."""

    def __init__(self, fit: Fit, folder: Path) -> None:
        self.fit, self.folder = fit, folder
        layout, model = fit.layout, fit.posterior.model
        self.axes = [layout.names[index] for index in layout.coordinates]
        if not layout.named and layout.places == 2:
            self.axes[:2] = layout.pair
        self.covariates = [bare(name) for name in model.covariates]
        self.taken = {name.lower() for name in (*self.axes, *self.covariates)}
        values = model.variables or [model._column("value") or "value"]
        self.values = [self._fresh(name) for name in values]
        self.noise, self.exposure, self.upper = map(self._fresh, ("noise_sd", "exposure", "upper"))

    def _fresh(self, name: str) -> str:
        while name.lower() in self.taken:
            name += "_"
        self.taken.add(name.lower())
        return name

    def columns(self, sites: Sites) -> dict[str, Any]:
        columns: dict[str, Any] = dict(
            zip(self.axes, map(_spelt, sites.coordinates.T), strict=True)
        )
        if self.fit.layout.time and self.fit.layout.time.in_days:
            columns[self.axes[-1]] = np.datetime_as_string(as_dates(sites.coordinates[:, -1]))
        for name, (_, values) in zip(self.covariates, sites.covariates, strict=True):
            columns[name] = values if isinstance(values, list) else _spelt(values)
        for name, own in (self.noise, sites.noise_sd), (self.exposure, sites.exposure):
            if own is not None:
                columns[name] = _spelt(own)
        return columns

    def write(self, name: str, columns: dict[str, Any], kept: Any = None) -> str:
        """A row that was not `kept` is an empty line, so that the rest keep their numbers."""
        with open(self.folder / name, "w", newline="", encoding="utf-8") as file:
            writer, rows = (
                csv.writer(file, quoting=csv.QUOTE_ALL),
                zip(*columns.values(), strict=True),
            )
            writer.writerow(columns)
            writer.writerows(rows if kept is None else (next(rows) if k else () for k in kept))
        return name

    def readings(self) -> list[str]:
        """Writes them and the model, and gives the arguments that name the files."""
        posterior = self.fit.posterior
        readings, model = posterior.readings, posterior.model
        columns = self.columns(readings.sites)
        values, ends = (a.reshape(len(a), -1) for a in (readings.values, readings.ends))
        between = bool((np.isfinite(ends) & (ends != values)).any())
        if between:
            columns[self.values[0]] = _spelt(np.minimum(values, ends)[:, 0])
            columns[self.upper] = _spelt(np.maximum(values, ends)[:, 0])
        for name, own, others in zip(self.values, values.T, ends.T, strict=True):
            signs = np.where(others < own, "<", np.where(others > own, ">", ""))
            columns.setdefault(name, [a + b for a, b in zip(signs, _spelt(own), strict=True)])
        spec = c.ModelSpec.from_buffer_copy(model._spec)
        spec.value_name, spec.variable_names = c.encoded(self.values[0]), c.words(self.values)
        spec.censored_name, spec.upper_name = None, c.encoded(self.upper if between else None)
        spec.noise_name = c.encoded(self.noise if self.noise in columns else None)
        spec.exposure_name = c.encoded(self.exposure if self.exposure in columns else None)
        named: Model = model._for_columns(model.geometry, None, self.axes, spec)
        named.save(self.folder / "model.json")
        (self.folder / "fit.json").write_text(json.dumps(asdict(posterior.audit)))
        words = [self.write("readings.csv", columns, self.fit.kept), "--model=model.json"]
        if readings.noise_cov is not None:
            np.save(self.folder / "noise.npy", readings.noise_cov)
            words.append("--noise-cov=noise.npy")
        return [*words, "--fit-summary=fit.json", "--missing=none", f"--geometry={model.geometry}"]

    def targets(self, X: Any) -> list[str]:
        fit, sites = self.fit, self.fit.targets(X)
        if not sites.regions:
            return ["--at=" + self.write("targets.csv", self.columns(sites.rest()))]
        table, columns = Table("X", X), self.columns(sites)
        times = sorted(set(columns[self.axes[-1]])) if fit.layout.time else []
        if len(times) > 1:
            raise InvalidInputError("A report of zones is of one time. Keep the rows of one.")
        shapes = in_system(table.shapes, fit.layout.crs, fit.layout.geometry == "sphere")
        names = table.columns[table.find("name")] if table.has("name") else table.ids()
        attributes = {} if names is None else {"name": list(map(str, names))}
        attributes |= {name: columns[name] for name in self.covariates}
        zones = shapes.reset_index(drop=True).to_frame("geometry").assign(**attributes)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")
            zones.to_file(self.folder / "zones.gpkg")
        return ["--zones=zones.gpkg", *(f"--times={time}" for time in times)]


def _own_grid(fit: Fit) -> list[str]:
    """Square cells over the readings, if the model needs no more than two coordinates."""
    points = fit.posterior.readings.sites.coordinates
    if fit.layout.places != 2 or len(fit.layout.used) != 2 or not np.ptp(points, axis=0).all():
        return []
    side = float(np.ptp(points, axis=0).max()) / _CELLS_A_SIDE
    bounds = np.append(points.min(axis=0) - 4 * side, points.max(axis=0) + 4 * side)
    if fit.layout.geometry == "sphere" and (np.abs(bounds) > [180, 90] * 2).any():
        return [f"--cell={side!r}"]
    return [f"--cell={side!r}", "--bounds=" + ",".join(_spelt(bounds))]


def _with_origin(page: str, estimator: Any) -> str:
    """The estimator stands in place of the command, whose files are gone with the call."""
    stated = []
    for name, parameter in signature(type(estimator)).parameters.items():
        value = vars(estimator).get(name, parameter.default)
        value = str(value) if hasattr(value, "to_wkt") else value
        if repr(value) != repr(parameter.default):
            by_row = np.ndim(value) > 0 and len(value) == len(estimator._fit.kept)
            stated.append(f"{name}={'…' if by_row or name == 'model' else repr(value)}")
    return (
        f"{page[: page.rindex('<h2>To reproduce this')]}<h2>How this was made</h2>\n"
        f'<pre id="command">krigo.Kriging({escape(", ".join(stated))})</pre>\n'
        f"<footer>Made by krigo {c.decoded(c.lib.krigo_version())} from Python. The readings are "
        "the rows that this estimator was given, and the first is on line 2.</footer>\n</html>\n"
    )


def write_report(
    estimator: Any, path: FilePath, X: Any, above: Any, title: Any, units: Any
) -> None:
    fit: Fit = estimator._fitted()
    of = estimator.of
    posterior, settings = fit.posterior, fit.posterior.settings
    if not len(posterior.readings.values):
        raise InvalidInputError("A report needs readings. Fit the estimator to some.")
    limits = None if above is None else [number("above", x) for x in listed(np.ravel(above))]
    shown = {"above": limits and ",".join(map(repr, limits)), "title": title, "units": units}
    with TemporaryDirectory(prefix="krigo-") as name:
        files = _Files(fit, Path(name))
        styled = any(value is not None for value in shown.values())
        targets = files.targets(X) if X is not None else _own_grid(fit) if styled or of else []
        if styled and not targets:
            raise InvalidInputError(
                "above, title and units are for a map, and this model needs its targets for one. "
                "Give them as X."
            )
        command = "predict" if targets else "validate" if of else "fit"
        options = shown | asdict(settings) | {"of": of, "neighbors": fit.engine.neighbors}
        options["engine"] = (
            None if fit.engine.name == "auto" and X is None else posterior.engine.name
        )
        words = [command, *files.readings(), *targets]
        words += [f"--{key}={value}" for key, value in options.items() if value is not None]
        words += ["-o", "result.json" if command == "fit" else "result.csv"]
        words += ["--json=summary.json", "--report=report.html"]
        done = subprocess.run(
            [c.bundled("bin/krigo"), *words],
            cwd=name,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        if done.returncode == 0:
            page = (files.folder / "report.html").read_text("utf-8")
            Path(path).write_text(_with_origin(page, estimator), "utf-8")
        elif (summary := files.folder / "summary.json").exists():
            said = json.loads(summary.read_text("utf-8"))
            raise ERRORS[said["status"]](f"The report was refused. {said['message']}")
        else:
            raise FailedError(f"The report could not be made. {c.decoded(done.stderr)}")
