"""The estimator's methods that answer at targets."""

from collections.abc import Sequence
from typing import Any, Literal, overload

import numpy as np

from . import _averages, _lazy
from ._audit import Floats, InvalidInputError
from ._context import choice, whole
from ._fitted import Fitted
from ._prediction import COLUMNS, Prediction, quantity
from ._setup import exposure_for
from ._table import Table, listed


class Predicting(Fitted):
    @overload
    def predict(
        self,
        X: Any,
        return_std: Literal[False] = False,
        return_cov: Literal[False] = False,
        *,
        terms: Any = None,
    ) -> Floats: ...
    @overload
    def predict(
        self, X: Any, return_std: Literal[True], *, terms: Any = None
    ) -> tuple[Floats, Floats]: ...
    @overload
    def predict(self, X: Any, *, return_cov: Literal[True]) -> tuple[Floats, Floats]: ...
    @overload
    def predict(
        self, X: Any, return_std: bool = False, return_cov: bool = False, *, terms: Any = None
    ) -> Any: ...
    def predict(
        self, X: Any, return_std: bool = False, return_cov: bool = False, *, terms: Any = None
    ) -> Any:
        """The mean at the sites `X`, and on request the field's sd or its covariance matrix.

        Neither includes the noise of a new reading, whatever `of` names. Several variables add a
        last axis. A Dask array gives lazy Dask arrays. The covariance needs the exact engine and
        one variable, and is refused under "log" and "sqrt".

        `terms`, one of `terms_` or a list of them, gives only their sum. That is on the scale of a
        transform that you stated, and otherwise in the data's units.
        """
        fit = self._fitted()
        if return_cov and (return_std or terms is not None):
            raise InvalidInputError("Ask for return_cov by itself, without return_std or terms.")
        request = self._request(("mean", "sd") if return_std else ("mean",))
        posterior = fit.posterior
        if terms is not None:
            request, posterior = request.for_terms(terms), fit.in_data_units
        if _lazy.is_lazy(X):
            if return_cov:
                raise InvalidInputError(
                    "A covariance matrix cannot be computed block by block. Ask for return_std, "
                    "or pass X.compute()."
                )
            results = _lazy.predict_rows(posterior, fit.layout, request, X)
        else:
            points = return_cov or terms is not None
            sites = fit.points(Table("X", X)) if points else fit.targets(X)
            with fit.refusing():
                if return_cov:
                    *results, audit = posterior.joint(sites, request.of)
                else:
                    columns, _, audit = posterior.predict(sites, request)
                    results = list(columns.values())
            fit.announce(audit)
        return tuple(results) if return_std or return_cov else results[0]

    def predict_gradient(self, X: Any, return_std: bool = False) -> Any:
        """The gradient of `predict`'s mean, and on request the sd of each entry.

        It has a row for each site of `X` and a column for each coordinate, in the order in which
        you gave them. It is in the data's units for each unit of the coordinate: on the sphere for
        each km east and north, and for dates for each day. Covariates are held. Several variables
        add a last axis. The sd is that of the field's own slope, which under a kernel as rough as
        the exponential is infinite, with a warning.
        """
        fit = self._fitted()
        sites = fit.points(Table("X", X))
        with fit.refusing():
            results, audit = fit.posterior.gradient(sites, quantity(self.of), bool(return_std))
        fit.announce(audit)
        results = [own[:, np.argsort(fit.layout.order)] for own in results]
        return tuple(results) if return_std else results[0]

    def predict_all(
        self,
        X: Any,
        *,
        above: Any = None,
        quantiles: Any = None,
        block: Any = None,
        noise_sd: Any = None,
        exposure: Any = None,
        trials: Any = None,
    ) -> Prediction:
        """Every column of the command line's result, with the round-off bounds and the audit.

        `above` is a threshold, or one for each variable, and `quantiles` are levels such as
        [0.05, 0.95]. `block` is the side (or sides) of a box about each site to average over.
        `noise_sd`, `exposure` and `trials` are those of a new reading at each site.
        """
        fit, request = self._fitted(), self._request(COLUMNS, above, quantiles, block)
        exposure = exposure_for(fit.posterior.model._spec.family, exposure, trials)
        sites = fit.targets(X, noise_sd, exposure)
        posterior = fit.posterior if noise_sd is None else fit.in_data_units
        with fit.refusing():
            columns, tally, audit = posterior.predict(sites, request)
        audit = posterior.whole_audit(fit.announce(audit))
        return Prediction(**request.parts(columns, tally, posterior.model.variables), audit=audit)

    def predict_grid(
        self,
        grid: Any,
        *,
        columns: Sequence[str] = ("mean", "sd"),
        mask: Any = None,
        chunks: Any = None,
        above: Any = None,
        quantiles: Any = None,
        block: Any = None,
    ) -> Any:
        """An `xarray.Dataset` with the `columns` of `predict_all` on a grid.

        `grid` is a dict of axes, or an xarray object that holds the coordinates, any time and the
        covariates under their names. Cells are NaN where `mask` is false or a covariate is missing.
        The result is lazy if `chunks` is given, as xarray takes it, or if the grid's own arrays
        are. Several variables give zinc_mean, zinc_sd, ….
        """
        for name in listed(columns):
            choice("columns", name, COLUMNS + ("above",) * (above is not None))
        fit, request = self._fitted(), self._request(listed(columns), above, quantiles, block)
        if not request.names:
            raise InvalidInputError("columns is empty. Name one, such as 'mean'.")
        if corners := _lazy.corners(fit.layout, grid):
            fit.screened(corners)
        return _lazy.predict_grid(fit.posterior, fit.layout, request, grid, mask, chunks)

    def predict_zones(
        self,
        zones: Any,
        *,
        above: float | None = None,
        quantiles: Any = None,
        times: Any = None,
        rasters: Any = None,
    ) -> Any:
        """A copy of the GeoDataFrame `zones`, with the average over each polygon.

        It gains area, mean, sd, lower, upper, and total with its interval. With `above` it gains
        the chance that the average exceeds that, and area_above with its interval. `times` repeats
        the rows for each. A covariate is one of `rasters`, an xarray Dataset or a dict of arrays in
        the readings' reference system, or else a column. `attrs["audit"]` has the audit as text.
        """
        fit, request = self._fitted(), self._request((), above, quantiles)
        with fit.refusing():
            return _averages.zone_table(fit, zones, request, times, rasters)

    def sample_y(
        self,
        X: Any,
        n_samples: int = 1,
        random_state: Any = 0,
        *,
        block: Any = None,
        rasters: Any = None,
    ) -> Floats:
        """Joint draws of what `of` names, along the last axis: (sites, draws), or (sites,
        variables, draws).

        They are of averages if `X` holds zones, as in `predict_zones`, or with `block`.
        `random_state` is a seed, a generator or None.
        """
        fit, request = self._fitted(), self._request((), block=block)
        if random_state is None or hasattr(random_state, "bytes"):
            source = random_state or np.random.default_rng()
            random_state = int.from_bytes(source.bytes(8), "little")
        context = fit.posterior.context(seed=whole("random_state", random_state, least=0, bits=64))
        sites, count = fit.targets(X, rasters=rasters), whole("n_samples", n_samples or 0)
        with fit.refusing():
            draws = fit.posterior.simulate(context, sites, request, count)
        fit.announce(context.audit())
        return draws

    def grade_tonnage(
        self, X: Any, cutoffs: Any, *, block: Any = None, density: Any = 1, rasters: Any = None
    ) -> Any:
        """A DataFrame of the share, tonnage, grade and content at or above each of the `cutoffs`,
        with their 95% intervals.

        The units that are taken or left whole are the zones of `X`, the boxes of the size `block`
        about its sites, or else its points, which have the size 1. `density` multiplies the sizes:
        a number, one a row, or a column's name. `attrs["audit"]` has the audit as text.
        """
        fit, request = self._fitted(), self._request((), block=block)
        with fit.refusing():
            return _averages.cutoff_table(fit, X, cutoffs, request, density, rasters)
