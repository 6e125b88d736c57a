"""Fitted numbers, by name."""

from dataclasses import astuple, dataclass
from typing import Any, TypeVar


@dataclass(frozen=True, eq=False)
class _Number(float):
    name: str
    value: float

    def __new__(cls, name: str, value: float, *_: float) -> Any:
        return super().__new__(cls, value)

    def __str__(self) -> str:
        return str(self.value)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), astuple(self)


@dataclass(frozen=True, eq=False)
class Parameter(_Number):
    """A float: the `value` of a parameter, on the model's scale. `lower` and `upper` are its 95%
    limits, and NaN if it was stated."""

    lower: float
    upper: float


@dataclass(frozen=True, eq=False)
class Coefficient(_Number):
    """A float: the `value` of a term of the trend, for each unit of its column, on the model's
    scale."""

    sd: float


Row = TypeVar("Row", bound=_Number)


class Named(list[Row]):
    """A list that a name also indexes. `pandas.DataFrame` and `dict` take it."""

    def keys(self) -> list[str]:
        return [row.name for row in self]

    def __contains__(self, key: object) -> bool:
        return key in self.keys() if isinstance(key, str) else super().__contains__(key)

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        if key not in (names := self.keys()):
            raise KeyError(f"There is no {key!r}. The names are {', '.join(names)}.")
        return self[names.index(key)]
