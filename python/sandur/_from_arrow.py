"""The engine's Arrow streams as Python rows, without PyArrow."""

from __future__ import annotations

import datetime as dt
import struct
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any

from sandur import _native
from sandur import types as t
from sandur._row import Row, named_row
from sandur._to_arrow import EPOCH, FIXED_WIDTH, MICROSECOND
from sandur.errors import _from_engine, _from_stream, _unsupported

_Converter = Callable[[Any], Any]


def rows_of(capsule: object, schema: t.StructType, zone: dt.tzinfo) -> Iterator[Row]:
    """Values of a TimestampType are naive, in `zone`."""
    while True:
        try:
            batch = _native.next_batch(capsule)
        except RuntimeError as error:
            raise _from_stream(str(error)) from None
        if batch is None:
            return
        try:
            rows = _values(batch, 0, batch.length, schema, zone)
        except OverflowError:
            message = "a date or time is outside the years 1 to 9999, which Python can hold"
            hint = "Cast it to a string, or use toArrow()."
            raise _from_engine("NUMERIC_VALUE_OUT_OF_RANGE", message, hint) from None
        yield from rows


def _values(
    array: _native.Array, begin: int, end: int, kind: t.DataType, zone: dt.tzinfo
) -> list[Any]:
    if isinstance(kind, t.NullType) or begin == end:
        return [None] * (end - begin)
    begin, end = begin + array.offset, end + array.offset
    raw, convert = _stored(array, begin, end, kind, zone)
    if valid := _bits(array, 0, begin, end):
        pairs = zip(raw, valid, strict=True)
        raw = [value if is_valid else None for value, is_valid in pairs]
    return [None if value is None else convert(value) for value in raw] if convert else list(raw)


def _stored(
    array: _native.Array, begin: int, end: int, kind: t.DataType, zone: dt.tzinfo
) -> tuple[Sequence[Any], _Converter | None]:
    """What the buffers hold, even for NULLs, and how to make a value of it."""
    if isinstance(kind, t.StructType):
        names = kind.names
        parts = [_values(array.child(i), begin, end, f.dataType, zone) for i, f in enumerate(kind)]
        rows = list(zip(*parts, strict=True)) if parts else [()] * (end - begin)
        return rows, lambda row: named_row(names, row)
    if isinstance(kind, t.BooleanType):
        return _bits(array, 1, begin, end), None
    if isinstance(kind, t.DecimalType):
        data = array.buffer(1, 16 * begin, 16 * end)
        cells = [data[i : i + 16] for i in range(0, len(data), 16)]
        return cells, lambda x: Decimal(f"{int.from_bytes(x, 'little', signed=True)}E-{kind.scale}")
    if isinstance(kind, t.TimeType):
        return _numbers(array, begin, end, "q"), lambda x: (EPOCH + x * MICROSECOND).time()
    if type(kind) in FIXED_WIDTH:
        return _numbers(array, begin, end, FIXED_WIDTH[type(kind)][1]), _from_number(kind, zone)
    if not isinstance(
        kind, t.ArrayType | t.MapType | t.StringType | t.BinaryType | t._BoundedString
    ):
        hint = "Cast the column, leave it out, or use toArrow()."
        raise _unsupported(f"making Python values of {kind.simpleString()}", hint)

    if isinstance(kind, t.MapType) and isinstance(kind.keyType, t.ArrayType | t.MapType):
        raise _unsupported(f"making a dict of {kind.simpleString()}", "Use toArrow().")

    offsets = _numbers(array, begin, end + 1, "i")
    first, last = offsets[0], offsets[-1]
    items: Sequence[Any]
    convert: _Converter | None = None
    if isinstance(kind, t.ArrayType):
        items = _values(array.child(0), first, last, kind.elementType, zone)
    elif isinstance(kind, t.MapType):
        entry = t.StructType().add("key", kind.keyType).add("value", kind.valueType)
        items, convert = _values(array.child(0), first, last, entry, zone), dict
    else:
        items = array.buffer(2, first, last)
        if not isinstance(kind, t.BinaryType):
            convert = _text
    return [items[a - first : b - first] for a, b in pairwise(offsets)], convert


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


def _numbers(array: _native.Array, begin: int, end: int, code: str) -> Sequence[Any]:
    size = struct.calcsize(f"={code}")
    return struct.unpack(f"={end - begin}{code}", array.buffer(1, size * begin, size * end))


def _bits(array: _native.Array, index: int, begin: int, end: int) -> list[bool]:
    """Empty if the array lacks that buffer."""
    data = array.buffer(index, begin // 8, (end + 7) // 8)
    digits = f"{int.from_bytes(data, 'little'):0{8 * len(data)}b}"[::-1] if data else ""
    return [digit == "1" for digit in digits[begin % 8 :][: end - begin]]


def _from_number(kind: t.DataType, zone: dt.tzinfo) -> _Converter | None:
    start = EPOCH.replace(tzinfo=dt.timezone.utc)
    converters: dict[type[t.DataType], _Converter] = {
        t.DateType: lambda days: EPOCH.date() + dt.timedelta(days),
        t.TimestampType: lambda x: (start + x * MICROSECOND).astimezone(zone).replace(tzinfo=None),
        t.TimestampNTZType: lambda x: EPOCH + x * MICROSECOND,
        t.DayTimeIntervalType: lambda x: x * MICROSECOND,
    }
    return converters.get(type(kind))
