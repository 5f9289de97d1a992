"""Python rows as an Arrow stream, without PyArrow. No value may change on the way."""

from __future__ import annotations

import datetime as dt
import decimal
import operator
import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from sandur import _native
from sandur import types as t
from sandur._infer import values_of
from sandur.errors import SandurError, _from_engine, _invalid, _unsupported

EPOCH = dt.datetime(1970, 1, 1)
MICROSECOND = dt.timedelta(microseconds=1)
# Each fixed-width type's Arrow format, and its code in the struct module.
FIXED_WIDTH: dict[type[t.DataType], tuple[str, str]] = {
    t.ByteType: ("c", "b"),
    t.ShortType: ("s", "h"),
    t.IntegerType: ("i", "i"),
    t.LongType: ("l", "q"),
    t.FloatType: ("f", "f"),
    t.DoubleType: ("g", "d"),
    t.DateType: ("tdD", "i"),
    t.TimestampType: ("tsu:UTC", "q"),
    t.TimestampNTZType: ("tsu:", "q"),
    t.DayTimeIntervalType: ("tDu", "q"),
}
_BATCH_ROWS = 65_536
_EXACT = decimal.Context(prec=100, traps=[decimal.Inexact, decimal.InvalidOperation])


@dataclass
class Layout:
    """A field and its values, in the terms of the Arrow C data interface."""

    name: str
    nullable: bool
    metadata: bytes
    length: int
    null_count: int
    buffers: list[bytes]
    format: str = ""
    children: list[Layout] = field(default_factory=list)


def stream_of(rows: Sequence[Any], schema: t.StructType, zone: dt.tzinfo) -> object:
    """A capsule. Naive datetimes of a TimestampType are in `zone`."""
    if any(row is None for row in rows):
        raise _invalid("a row cannot be None")
    root = t.StructField("", schema)
    starts = range(0, len(rows) or 1, _BATCH_ROWS)
    return _native.stream_of([_layout(root, rows[i : i + _BATCH_ROWS], "", zone) for i in starts])


def _layout(
    column: t.StructField, values: Sequence[Any], path: str, zone: dt.tzinfo, excused: int = 0
) -> Layout:
    """`excused` of the values are None only because the struct around them is."""
    valid = [value is not None for value in values]
    nulls = valid.count(False)
    if nulls > excused and not column.nullable:
        message = f"the column `{path}` is not nullable, but holds None"
        raise _from_engine("NOT_NULL_CONSTRAINT_VIOLATION", message)
    validity = _bits(valid) if nulls else b""
    out = Layout(column.name, column.nullable, _metadata(column), len(values), nulls, [validity])
    kind = column.dataType

    def each(convert: Callable[[Any], Any], for_null: Any) -> list[Any]:
        converted = []
        for value in values:
            try:
                converted.append(for_null if value is None else convert(value))
            except (TypeError, ValueError, ArithmeticError, struct.error):
                raise _misfit(value, kind, path) from None
        return converted

    def child(part: t.StructField, items: Sequence[Any], excused: int = 0) -> Layout:
        return _layout(part, items, f"{path}.{part.name}" if path else part.name, zone, excused)

    if isinstance(kind, t.StructType):
        names = kind.names
        rows = each(lambda row: _fields(row, names), [None] * len(names))
        out.format = "+s"
        out.children = [child(f, [row[i] for row in rows], nulls) for i, f in enumerate(kind)]
    elif isinstance(kind, t.ArrayType):
        lists = each(lambda value: _of(value, list, tuple), ())
        element = _inner("element", kind.elementType, kind.containsNull)
        out.format, out.children = "+l", [child(element, [x for items in lists for x in items])]
        out.buffers.append(_offsets(lists))
    elif isinstance(kind, t.MapType):
        maps = each(lambda value: _of(value, Mapping), {})
        key = _inner("key", kind.keyType, False)
        entry = t.StructType([key, _inner("value", kind.valueType, kind.valueContainsNull)])
        pairs = [pair for entries in maps for pair in entries.items()]
        out.format = "+m"
        out.children = [_layout(t.StructField("entries", entry, False), pairs, path, zone)]
        out.buffers.append(_offsets(maps))
    elif isinstance(kind, t.StringType | t.CharType | t.VarcharType):
        texts = each(str.encode, b"")
        out.format = "u"
        out.buffers += [_offsets(texts), b"".join(texts)]
    elif isinstance(kind, t.BinaryType):
        blobs = each(lambda value: _of(value, bytes, bytearray), b"")
        out.format = "z"
        out.buffers += [_offsets(blobs), b"".join(blobs)]
    elif isinstance(kind, t.BooleanType):
        out.format = "b"
        out.buffers.append(_bits(each(lambda value: _of(value, bool), False)))
    elif isinstance(kind, t.DecimalType):
        out.format = f"d:{kind.precision},{kind.scale}"
        out.buffers.append(b"".join(each(lambda value: _decimal(value, kind), bytes(16))))
    elif isinstance(kind, t.NullType):
        each(lambda value: _of(value, type(None)), None)
        out.format, out.buffers = "n", []
    elif type(kind) in FIXED_WIDTH:
        out.format, code = FIXED_WIDTH[type(kind)]
        pack, number = struct.Struct(f"={code}").pack, _to_number(kind, zone)
        out.buffers.append(b"".join(each(lambda value: pack(number(value)), pack(0))))
    else:
        raise _unsupported(f"making {kind.simpleString()} from Python values")
    return out


def _misfit(value: object, kind: t.DataType, path: str) -> SandurError:
    what = f"the column `{path}`, which is" if path else "a row of"
    message = f"{repr(value)[:100]} does not fit {what} {kind.simpleString()}"
    return _invalid(message, "Values are converted only where they stay the same.")


def _inner(name: str, kind: t.DataType, nullable: bool) -> t.StructField:
    if isinstance(kind, t.CharType | t.VarcharType):
        raise _unsupported(f"{kind.simpleString()} in an array or map", "Use StringType.")
    return t.StructField(name, kind, nullable)


def _of(value: Any, *classes: type) -> Any:
    if not isinstance(value, classes):
        raise TypeError
    return value


def _fields(row: Any, names: list[str]) -> Sequence[Any]:
    values = [row.get(name) for name in names] if isinstance(row, Mapping) else values_of(row)
    if values is None or len(values) != len(names):
        raise ValueError
    return values


def _integer(value: Any) -> int:
    if isinstance(value, bool):
        raise TypeError
    return operator.index(value)


def _real(value: Any) -> float:
    if not isinstance(value, float) and float(_integer(value)) != value:
        raise ValueError
    return float(value)


def _decimal(value: Any, kind: t.DecimalType) -> bytes:
    exact = value if isinstance(value, decimal.Decimal) else decimal.Decimal(_integer(value))
    unscaled = _EXACT.to_integral_exact(exact.scaleb(kind.scale, _EXACT))
    if unscaled.copy_abs() >= 10**kind.precision:
        raise ValueError
    return int(unscaled).to_bytes(16, "little", signed=True)


def _days(value: Any) -> int:
    if isinstance(value, dt.datetime):
        raise TypeError
    return dt.date.toordinal(value) - EPOCH.toordinal()


def _to_number(kind: t.DataType, zone: dt.tzinfo) -> Callable[[Any], float]:
    def instant(value: dt.datetime) -> int:
        aware = value if _of(value, dt.datetime).tzinfo else value.replace(tzinfo=zone)
        return (aware - EPOCH.replace(tzinfo=dt.timezone.utc)) // MICROSECOND

    converters: dict[type[t.DataType], Callable[[Any], float]] = {
        t.FloatType: _real,
        t.DoubleType: _real,
        t.DateType: _days,
        t.TimestampType: instant,
        t.TimestampNTZType: lambda value: (value - EPOCH) // MICROSECOND,
        t.DayTimeIntervalType: lambda value: _of(value, dt.timedelta) // MICROSECOND,
    }
    return converters.get(type(kind), _integer)


def _bits(flags: Sequence[bool]) -> bytes:
    digits = "".join("1" if flag else "0" for flag in reversed(flags))
    return int(digits or "0", 2).to_bytes((len(flags) + 7) // 8, "little")


def _offsets(items: Sequence[Any]) -> bytes:
    return struct.pack(f"={len(items) + 1}i", *accumulate(map(len, items), initial=0))


def _metadata(column: t.StructField) -> bytes:
    entries = dict(column.metadata)
    for key, value in entries.items():
        if not isinstance(key, str) or not isinstance(value, str):
            message = f"the metadata {key!r} of `{column.name}` is {value!r}, which is not text"
            raise _invalid(message, "Tables keep a column's metadata as text: use str(value).")
    if isinstance(column.dataType, t.CharType | t.VarcharType):
        entries["sandur.type"] = column.dataType.simpleString()
    texts = [text.encode() for entry in entries.items() for text in entry]
    return struct.pack("=i", len(entries)) + b"".join(struct.pack("=i", len(x)) + x for x in texts)
