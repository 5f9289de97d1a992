"""The schema of Python rows, by PySpark's rules."""

from __future__ import annotations

import dataclasses
import datetime as dt
import numbers
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from sandur import types as t
from sandur.errors import SandurError, _invalid

# A bool is also an int, and a datetime a date.
_SCALARS: list[tuple[type, t.DataType]] = [
    (bool, t.BooleanType()),
    (numbers.Integral, t.LongType()),
    (float, t.DoubleType()),
    (Decimal, t.DecimalType(38, 18)),
    (str, t.StringType()),
    (bytes, t.BinaryType()),
    (bytearray, t.BinaryType()),
    (dt.datetime, t.TimestampType()),
    (dt.date, t.DateType()),
    (dt.timedelta, t.DayTimeIntervalType()),
]


def infer_schema(rows: Sequence[Any]) -> t.StructType:
    if not rows:
        raise _needs_schema("there are no rows to take the columns from")
    if all(isinstance(row, Mapping) for row in rows):
        names = dict.fromkeys(name for keys in {tuple(r): 0 for r in rows} for name in sorted(keys))
        return t.StructType(_field(str(n), (row.get(n) for row in rows), "") for n in names)
    return _struct(rows, "")


def values_of(row: Any) -> Sequence[Any] | None:
    """The fields of anything that holds them by position."""
    if isinstance(row, tuple | list):
        return row
    if dataclasses.is_dataclass(row):
        return [getattr(row, field.name) for field in dataclasses.fields(row)]
    return None


def _names_of(row: Any) -> tuple[str, ...]:
    if (values := values_of(row)) is None:
        hint = "Give tuples, lists, Rows or dataclasses, or else only dicts. One value is (1,)."
        raise _invalid(f"a row cannot be a {type(row).__name__}", hint)
    if not isinstance(row, tuple | list):
        return tuple(field.name for field in dataclasses.fields(row))
    names = row.__fields__ if isinstance(row, t.Row) else getattr(row, "_fields", ())
    return tuple(names) or tuple(f"_{i + 1}" for i in range(len(values)))


def _struct(rows: Sequence[Any], parent: str) -> t.StructType:
    shapes = {len(row) if type(row) in (tuple, list) else _names_of(row): row for row in rows}
    names, *others = dict.fromkeys(map(_names_of, shapes.values()))
    if others:
        raise _invalid(f"rows have different fields: {names} and {others[0]}")
    columns = zip(*(values_of(row) or () for row in rows), strict=True)
    return t.StructType(_field(n, c, parent) for n, c in zip(names, columns, strict=True))


def _field(name: str, values: Iterable[Any], parent: str) -> t.StructField:
    return t.StructField(name, _type_of(values, f"{parent}.{name}" if parent else name))


def _type_of(all_values: Iterable[Any], column: str) -> t.DataType:
    values = [value for value in all_values if value is not None]
    classes = set(map(type, values))
    if not classes:
        raise _needs_schema(f"`{column}` has no value to take its type from")
    for kind, data_type in _SCALARS:
        if any(issubclass(found, kind) for found in classes):
            if all(issubclass(found, kind) for found in classes):
                return data_type
            break
    if all(issubclass(found, list) for found in classes):
        return t.ArrayType(_type_of((item for value in values for item in value), column))
    if all(issubclass(found, Mapping) for found in classes):
        keys = _type_of((key for value in values for key in value), column)
        return t.MapType(keys, _type_of((v for value in values for v in value.values()), column))
    if all(issubclass(found, tuple) or dataclasses.is_dataclass(found) for found in classes):
        return _struct(values, column)
    names = " and ".join(sorted(found.__name__ for found in classes))
    raise _needs_schema(f"no type fits `{column}`, which holds {names}")


def _needs_schema(cause: str) -> SandurError:
    return _invalid(cause, 'Give a schema, such as "id BIGINT, name STRING".')
