"""Expressions over a data frame's columns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from sandur._sql import literal, quote_name, split_name
from sandur.errors import _invalid
from sandur.types import DataType


def _infix(operator: str, swapped: bool = False) -> Callable[[Column, object], Column]:
    template = f"({{1}} {operator} {{0}})" if swapped else f"({{0}} {operator} {{1}})"
    return _method(template)


def _method(template: str) -> Callable[[Column, object], Column]:
    return lambda self, other: build(template, self, other)


def _unary(template: str) -> Callable[[Column], Column]:
    return lambda self: build(template, self)


def _sorted(direction: str) -> Callable[[Column], Column]:
    return lambda self: replace(self, _direction=direction)


@dataclass(frozen=True, eq=False, repr=False)
class Column:
    """Made by `df["name"]` and by `sandur.functions`. A Python operand is always a value."""

    _sql: str
    # For each column taken from a data frame: its name, and which column had it there.
    _sources: tuple[tuple[str, object], ...] = ()
    # Set if it is just a top-level column, or the star.
    _name: str | None = None
    _alias: str | None = None
    _direction: str = ""

    __add__, __radd__ = _infix("+"), _infix("+", swapped=True)
    __sub__, __rsub__ = _infix("-"), _infix("-", swapped=True)
    __mul__, __rmul__ = _infix("*"), _infix("*", swapped=True)
    __truediv__, __rtruediv__ = _infix("/"), _infix("/", swapped=True)
    __mod__, __rmod__ = _infix("%"), _infix("%", swapped=True)
    __and__, __rand__ = _infix("AND"), _infix("AND", swapped=True)
    __or__, __ror__ = _infix("OR"), _infix("OR", swapped=True)
    __lt__, __le__, __gt__, __ge__ = _infix("<"), _infix("<="), _infix(">"), _infix(">=")
    __pow__ = _method("power({}, {})")
    __neg__, __invert__ = _unary("(- {})"), _unary("(NOT {})")

    def __eq__(self, other: object) -> Column:  # type: ignore[override]
        return build("({} = {})", self, other)

    def __ne__(self, other: object) -> Column:  # type: ignore[override]
        return ~(self == other)

    eqNullSafe = _infix("<=>")
    like, ilike, rlike = _infix("LIKE"), _infix("ILIKE"), _infix("RLIKE")
    contains = _method("contains({}, {})")
    startswith, endswith = _method("startswith({}, {})"), _method("endswith({}, {})")
    isNull, isNotNull = _unary("({} IS NULL)"), _unary("({} IS NOT NULL)")
    isNaN = _unary("isnan({})")
    asc, desc = _sorted("ASC"), _sorted("DESC")
    asc_nulls_first, asc_nulls_last = _sorted("ASC NULLS FIRST"), _sorted("ASC NULLS LAST")
    desc_nulls_first, desc_nulls_last = _sorted("DESC NULLS FIRST"), _sorted("DESC NULLS LAST")
    getItem = __getitem__ = _method("{}[{}]")

    def getField(self, name: str) -> Column:
        return Column(f"{self._operand()}.{quote_name(name)}", self._sources)

    def between(self, lowerBound: object, upperBound: object) -> Column:
        return (self >= lowerBound) & (self <= upperBound)

    def isin(self, *values: object) -> Column:
        if len(values) == 1 and isinstance(values[0], list | tuple | set):
            values = tuple(values[0])
        if not values:
            return Column("false")
        return build(f"({{}} IN ({', '.join(['{}'] * len(values))}))", self, *values)

    def alias(self, name: str) -> Column:
        return replace(self, _name=None, _alias=name)

    def cast(self, dataType: DataType | str) -> Column:
        parsed = DataType.fromDDL(dataType) if isinstance(dataType, str) else dataType
        return Column(
            f"CAST({self._operand()} AS {parsed._sql()})", self._sources, _alias=self._alias
        )

    name, astype = alias, cast

    def __bool__(self) -> bool:
        raise ValueError("a Column has no truth value: use & for and, | for or, and ~ for not")

    def __iter__(self) -> None:
        raise TypeError("a Column is not iterable")

    def __repr__(self) -> str:
        return f"Column<{self._sql!r}>"

    def _operand(self) -> str:
        if self._direction:
            raise _invalid(f"{self._sql} {self._direction} has a meaning only in orderBy")
        return self._sql

    def _item(self) -> str:
        return self._operand() + ("" if self._alias is None else f" AS {quote_name(self._alias)}")


def build(template: str, *operands: object) -> Column:
    columns = [x if isinstance(x, Column) else Column(literal(x)) for x in operands]
    sources = tuple(source for column in columns for source in column._sources)
    return Column(template.format(*(column._operand() for column in columns)), sources)


def to_column(column: Column | str) -> Column:
    """A string is a name, such as `address.city`, `address.*` or `*`, and never an expression."""
    if isinstance(column, Column):
        return column
    if not isinstance(column, str):
        raise TypeError(f"expected a Column or a column's name, not {type(column).__name__}")
    parts = split_name(column)
    quoted = list(map(quote_name, parts))
    if column == "*" or column.endswith(".*"):
        quoted[-1] = "*"
    return Column(".".join(quoted), _name=parts[0] if len(parts) == 1 else None)
