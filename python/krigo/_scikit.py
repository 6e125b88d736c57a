"""scikit-learn's base classes if it is installed, and plain stand-ins if not."""

from importlib.util import find_spec
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any


class _NoTransformer:
    """scikit-learn takes whatever has an attribute `transform` for a transformer, and calls it. So
    the parameter of that name is kept in the instance's dict, but cannot be read as an attribute.
    """

    @property
    def transform(self) -> Any:
        raise AttributeError(
            "Kriging is no transformer. Its parameter is get_params()['transform'], and the "
            "transform that a fit took is transform_."
        )

    @transform.setter
    def transform(self, value: Any) -> None:
        vars(self)["transform"] = value


if TYPE_CHECKING or not find_spec("sklearn"):

    class Regressor(_NoTransformer):
        pass

    class NotFittedError(ValueError, AttributeError):
        pass

else:
    from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
    from sklearn.exceptions import NotFittedError

    class Regressor(_NoTransformer, MultiOutputMixin, RegressorMixin, BaseEstimator):
        def get_params(self, deep: bool = True) -> dict[str, Any]:
            """The parameters by name."""
            readable = SimpleNamespace(**vars(self), _get_param_names=self._get_param_names)
            return BaseEstimator.get_params(readable, deep)


__all__ = ["NotFittedError", "Regressor"]
