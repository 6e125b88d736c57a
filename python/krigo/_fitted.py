"""What every method of the estimator starts from."""

from collections.abc import Sequence
from typing import Any

from ._fit import Fit
from ._model import FilePath, Model
from ._prediction import Request, block_sides, levels, quantity
from ._scikit import NotFittedError


class Fitted:
    model: Model | FilePath | None
    of: str | None
    _fit: Fit

    def _fitted(self) -> Fit:
        if not hasattr(self, "_fit"):
            hint = " A model file holds no readings, and fit keeps its parameters as they are."
            raise NotFittedError(
                "This Kriging has no readings yet. Call fit(X, y) first."
                + hint * (self.model is not None)
            )
        return self._fit

    def _request(
        self, columns: Sequence[str], above: Any = None, quantiles: Any = None, block: Any = None
    ) -> Request:
        layout = self._fitted().layout
        sides = block_sides(block, layout.places, len(layout.coordinates))
        return Request(tuple(columns), quantity(self.of), above, levels(quantiles), sides)
