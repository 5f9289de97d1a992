from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any


class Row(tuple[Any, ...]):
    """A tuple with named fields: `Row(id=1)`, or `Row("id")(1)`."""

    __fields__: Sequence[str] = ()

    def __new__(cls, /, *values: Any, **named: Any) -> Row:
        if values and named:
            raise ValueError("a Row takes values or keywords, not both")
        return named_row(list(named), named.values()) if named else super().__new__(cls, values)

    def __call__(self, *values: Any) -> Row:
        if len(values) != len(self):
            raise ValueError(f"{len(values)} values are given for the fields {tuple(self)}")
        return named_row(tuple(self), values)

    def asDict(self, recursive: bool = False) -> dict[str, Any]:
        values = map(_plain, self) if recursive else self
        return dict(zip(self.__fields__, values, strict=True))

    def __contains__(self, item: object) -> bool:
        return item in self.__fields__ if self.__fields__ else super().__contains__(item)

    def __getitem__(self, item: Any) -> Any:
        if not isinstance(item, str):
            return super().__getitem__(item)
        if item not in self.__fields__:
            raise KeyError(item)
        return super().__getitem__(self.__fields__.index(item))

    def __getattr__(self, name: str) -> Any:
        if name not in self.__fields__:
            raise AttributeError(f"the row has no field named {name!r}")
        return self[name]

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a Row cannot be changed")

    def __reduce__(self) -> tuple[Any, ...]:
        return named_row, (self.__fields__, tuple(self))

    def __repr__(self) -> str:
        if not self.__fields__:
            return f"<Row({', '.join(map(repr, self))})>"
        pairs = zip(self.__fields__, self, strict=True)
        return f"Row({', '.join(f'{name}={value!r}' for name, value in pairs)})"


def named_row(names: Sequence[str], values: Iterable[Any]) -> Row:
    row = tuple.__new__(Row, values)
    row.__dict__["__fields__"] = names
    return row


def _plain(value: Any) -> Any:
    if isinstance(value, Row):
        return value.asDict(recursive=True)
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value
