"""The estimator's methods that test a fit and show it."""

from typing import Any

from . import _map, _report, _validate, _variogram
from ._audit import InvalidInputError
from ._fitted import Fitted
from ._model import FilePath
from ._prediction import COLUMNS
from ._setup import Rows
from ._validate import Validation
from ._variogram import Variogram


class Checking(Fitted):
    def validate(
        self,
        X: Any = None,
        y: Any = None,
        *,
        folds: int | None = None,
        groups: Any = None,
        gap: float | None = None,
        hide: str | None = None,
        above: Any = None,
        quantiles: Any = None,
        **rows: Any,
    ) -> Validation:
        """Predicts each reading of the fit without it, or the new readings `y` at `X`, and scores.

        Each site leaves in turn, or each of the `groups` (one label a row), or so many random
        `folds` of either. `gap` also hides all within that distance. With several variables, `hide`
        names the only one that leaves. The kernel is not fitted anew. New readings take the
        keywords of `update`.
        """
        fit, request = self._fitted(), self._request(COLUMNS, above, quantiles)
        with fit.refusing():
            if X is None and y is None and not rows:
                return _validate.left_out(fit, request, folds, groups, gap, hide)
            if X is None or any(scheme is not None for scheme in (folds, groups, gap, hide)):
                raise InvalidInputError(
                    "Give either both X and y, or any of folds, groups, gap and hide."
                )
            return _validate.on_test_set(fit, request, X, Rows(y, **rows))

    def variogram(
        self,
        *,
        lags: int | None = None,
        cutoff: float | None = None,
        directions: int | None = None,
        time_lags: int | None = None,
        time_step: Any = None,
        groups: Any = None,
    ) -> Variogram:
        """The empirical variogram of the readings, and the band in which the model expects it.

        There are `lags` classes of distance up to `cutoff`, and also so many `directions`, the
        first centred on north. With a time there are `time_lags` multiples of `time_step`, which
        for dates is in days, or such as "6h". `groups`, one label a row, pairs only readings that
        share one. It warns if the points and the model disagree.
        """
        fit = self._fitted()
        asked = _variogram.options(fit.layout.time, lags, cutoff, directions, time_lags, time_step)
        posterior = fit.posterior
        asked.groups = posterior.readings.labelled(groups, fit.kept, fit.index)
        with fit.refusing():
            found = _variogram.estimate(
                posterior.context(), posterior.model, posterior.readings, asked
            )
        fit.announce(found.audit)
        return found

    def plot(
        self, X: Any = None, *, above: Any = None, time: Any = None, rasters: Any = None
    ) -> Any:
        """A Matplotlib figure of the mean beside the sd, and the chance of exceeding `above`.

        `X` holds points or zones, or is an xarray grid. Without it the map spans the readings, at
        the given `time` if the model has one. Along one coordinate it is a curve with its interval.
        """
        fit, request = self._fitted(), self._request(("mean", "sd"), above)
        with fit.refusing():
            return _map.draw(fit, X, request, time, rasters)

    def report(
        self,
        path: FilePath,
        X: Any = None,
        *,
        above: Any = None,
        title: str | None = None,
        units: str | None = None,
    ) -> None:
        """Writes the command line's HTML report of this fit, with its warnings.

        Its maps are of the points or zones of `X`, or else cover the readings. `above` adds the
        chance of exceeding that, and `units` names those of the values. A reading's line on the
        page is its position in the fit's `X` plus 2.
        """
        _report.write_report(self, path, X, above, title, units)
