"""Data types and schemas, with PySpark's names and its JSON and DDL forms."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from sandur import _native
from sandur._row import Row
from sandur._sql import quote_if_needed, quote_string
from sandur.errors import ParseException, _invalid

__all__ = [
    "ArrayType", "AtomicType", "BinaryType", "BooleanType", "ByteType", "CharType", "DataType",
    "DateType", "DayTimeIntervalType", "DecimalType", "DoubleType", "FloatType", "ForeignType",
    "FractionalType", "IntegerType", "IntegralType", "LongType", "MapType", "NullType",
    "NumericType", "Row", "ShortType", "StringType", "StructField", "StructType", "TimeType",
    "TimestampNTZType", "TimestampType", "VarcharType", "VariantType", "YearMonthIntervalType",
]  # fmt: skip


class DataType:
    # In JSON, and in SQL where that differs.
    _name = ""
    _sql_name = ""

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, vars(self).values()))})"

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.simpleString())

    @classmethod
    def typeName(cls) -> str:
        return cls._name

    def simpleString(self) -> str:
        return self._sql_name or self._name

    def jsonValue(self) -> Any:
        return self.simpleString() if vars(self) else self._name

    def json(self) -> str:
        return json.dumps(self.jsonValue(), separators=(",", ":"), sort_keys=True)

    @staticmethod
    def fromDDL(ddl: str) -> DataType:
        """A type, as `array<int>`, or a list of columns, as `id INT NOT NULL, name STRING`."""
        try:
            text = _native.type_json(ddl)
        except ParseException:
            if not re.match(r"\s*(`([^`]|``)*`|\w+)[\s:]+\w", ddl):
                raise
            text = _native.type_json(f"STRUCT<{ddl}>")
        return _from_json(json.loads(text))

    def _sql(self) -> str:
        return self.simpleString().upper()

    def _branches(self) -> list[tuple[str, DataType, str]]:
        """The name, type and remark of each line below this type's in printSchema."""
        return []


class AtomicType(DataType):
    pass


class NumericType(AtomicType):
    pass


class IntegralType(NumericType):
    pass


class FractionalType(NumericType):
    pass


class NullType(DataType):
    _name = "void"


class BooleanType(AtomicType):
    _name = "boolean"


class ByteType(IntegralType):
    _name, _sql_name = "byte", "tinyint"


class ShortType(IntegralType):
    _name, _sql_name = "short", "smallint"


class IntegerType(IntegralType):
    _name, _sql_name = "integer", "int"


class LongType(IntegralType):
    _name, _sql_name = "long", "bigint"


class FloatType(FractionalType):
    _name = "float"


class DoubleType(FractionalType):
    _name = "double"


class DecimalType(FractionalType):
    _name = "decimal"

    def __init__(self, precision: int = 10, scale: int = 0) -> None:
        if not (1 <= precision <= 38 and 0 <= scale <= precision):
            hint = "The precision is from 1 to 38, and the scale from 0 to the precision."
            raise _invalid(f"there is no decimal({precision},{scale})", hint)
        self.precision = precision
        self.scale = scale

    def simpleString(self) -> str:
        return f"decimal({self.precision},{self.scale})"

    def __repr__(self) -> str:
        return f"DecimalType({self.precision},{self.scale})"


class StringType(AtomicType):
    _name = "string"


class _BoundedString(AtomicType):
    def __init__(self, length: int) -> None:
        self.length = length

    def simpleString(self) -> str:
        return f"{self._name}({self.length:d})"


class CharType(_BoundedString):
    _name = "char"


class VarcharType(_BoundedString):
    _name = "varchar"


class BinaryType(AtomicType):
    _name = "binary"


class DateType(AtomicType):
    _name = "date"


class TimeType(AtomicType):
    _name = "time"


class TimestampType(AtomicType):
    _name = "timestamp"


class TimestampNTZType(AtomicType):
    _name = "timestamp_ntz"


class DayTimeIntervalType(AtomicType):
    _name = "interval day to second"


class YearMonthIntervalType(AtomicType):
    _name = "interval year to month"


class VariantType(AtomicType):
    _name = "variant"


class ForeignType(AtomicType):
    """A type of another engine's table that Spark has no name for, such as `timestamp_ns`."""

    def __init__(self, name: str) -> None:
        self.name = name

    def simpleString(self) -> str:
        return self.name


class ArrayType(DataType):
    _name = "array"

    def __init__(self, elementType: DataType, containsNull: bool = True) -> None:
        self.elementType = _checked(elementType)
        self.containsNull = containsNull

    def simpleString(self) -> str:
        return f"array<{self.elementType.simpleString()}>"

    def jsonValue(self) -> dict[str, Any]:
        return {"type": "array", **vars(self), "elementType": self.elementType.jsonValue()}

    @classmethod
    def fromJson(cls, json: Mapping[str, Any]) -> ArrayType:
        return cls(_from_json(json["elementType"]), json["containsNull"])

    def _sql(self) -> str:
        return f"ARRAY<{self.elementType._sql()}>"

    def _branches(self) -> list[tuple[str, DataType, str]]:
        return [("element", self.elementType, _remark("containsNull", self.containsNull))]


class MapType(DataType):
    _name = "map"

    def __init__(
        self, keyType: DataType, valueType: DataType, valueContainsNull: bool = True
    ) -> None:
        self.keyType = _checked(keyType)
        self.valueType = _checked(valueType)
        self.valueContainsNull = valueContainsNull

    def simpleString(self) -> str:
        return f"map<{self.keyType.simpleString()},{self.valueType.simpleString()}>"

    def jsonValue(self) -> dict[str, Any]:
        parts = {"keyType": self.keyType.jsonValue(), "valueType": self.valueType.jsonValue()}
        return {"type": "map", **vars(self), **parts}

    @classmethod
    def fromJson(cls, json: Mapping[str, Any]) -> MapType:
        key, value = _from_json(json["keyType"]), _from_json(json["valueType"])
        return cls(key, value, json["valueContainsNull"])

    def _sql(self) -> str:
        return f"MAP<{self.keyType._sql()}, {self.valueType._sql()}>"

    def _branches(self) -> list[tuple[str, DataType, str]]:
        remark = _remark("valueContainsNull", self.valueContainsNull)
        return [("key", self.keyType, ""), ("value", self.valueType, remark)]


class StructField(DataType):
    """In `metadata`, the key `comment` is the column's comment."""

    def __init__(
        self,
        name: str,
        dataType: DataType,
        nullable: bool = True,
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        self.name = name
        self.dataType = _checked(dataType)
        self.nullable = nullable
        self.metadata = dict(metadata or {})

    def __repr__(self) -> str:
        return f"StructField({self.name!r}, {self.dataType!r}, {self.nullable})"

    def simpleString(self) -> str:
        return f"{self.name}:{self.dataType.simpleString()}"

    def jsonValue(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "type": self.dataType.jsonValue(),
            "nullable": self.nullable,
            "metadata": self.metadata,
        }

    @classmethod
    def fromJson(cls, json: Mapping[str, Any]) -> StructField:
        nullable, metadata = json.get("nullable", True), json.get("metadata")
        return cls(json["name"], _from_json(json["type"]), nullable, metadata)

    def _definition(self, separator: str) -> str:
        text = f"{quote_if_needed(self.name)}{separator}{self.dataType._sql()}"
        if not self.nullable:
            text += " NOT NULL"
        if "comment" in self.metadata:
            text += f" COMMENT {quote_string(self.metadata['comment'])}"
        return text


class StructType(DataType):
    _name = "struct"

    def __init__(self, fields: Iterable[StructField] | None = None) -> None:
        self.fields = list(fields or [])
        if not all(isinstance(field, StructField) for field in self.fields):
            raise TypeError("a StructType takes a list of StructField")

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    def fieldNames(self) -> list[str]:
        return self.names

    def add(
        self,
        field: str | StructField,
        data_type: str | DataType | None = None,
        nullable: bool = True,
        metadata: Mapping[str, Any] | None = None,
    ) -> StructType:
        if isinstance(field, str):
            parsed = DataType.fromDDL(data_type) if isinstance(data_type, str) else data_type
            field = StructField(field, _checked(parsed), nullable, metadata)
        self.fields.append(field)
        return self

    def __iter__(self) -> Iterator[StructField]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    def __getitem__(self, key: str | int) -> StructField:
        if isinstance(key, int):
            return self.fields[key]
        if key not in self.names:
            raise KeyError(f"no field named {key!r}")
        return self.fields[self.names.index(key)]

    def simpleString(self) -> str:
        return f"struct<{','.join(field.simpleString() for field in self)}>"

    def jsonValue(self) -> dict[str, Any]:
        return {"type": "struct", "fields": [field.jsonValue() for field in self]}

    @classmethod
    def fromJson(cls, json: Mapping[str, Any]) -> StructType:
        return cls(map(StructField.fromJson, json["fields"]))

    def toDDL(self) -> str:
        return ",".join(field._definition(" ") for field in self)

    def treeString(self, maxDepth: int | None = None) -> str:
        return "".join(f"{line}\n" for line in ["root", *_tree(self, " |", maxDepth or -1)])

    def _sql(self) -> str:
        return f"STRUCT<{', '.join(field._definition(': ') for field in self)}>"

    def _branches(self) -> list[tuple[str, DataType, str]]:
        return [(f.name, f.dataType, _remark("nullable", f.nullable)) for f in self]


def _checked(data_type: object) -> DataType:
    if not isinstance(data_type, DataType):
        raise TypeError(f"{data_type!r} is not a data type, such as StringType()")
    return data_type


def _remark(name: str, flag: bool) -> str:
    return f" ({name} = {str(flag).lower()})"


def _tree(parent: DataType, prefix: str, levels: int) -> Iterator[str]:
    for name, child, remark in parent._branches() if levels else []:
        value = child.jsonValue()
        yield f"{prefix}-- {name}: {value if isinstance(value, str) else value['type']}{remark}"
        yield from _tree(child, f"{prefix}    |", levels - 1)


_SIMPLE: list[type[DataType]] = [
    NullType, BooleanType, ByteType, ShortType, IntegerType, LongType, FloatType, DoubleType,
    DecimalType, StringType, BinaryType, DateType, TimeType, TimestampType, TimestampNTZType,
    DayTimeIntervalType, YearMonthIntervalType, VariantType,
]  # fmt: skip
_BY_NAME = {name: kind for kind in _SIMPLE for name in (kind._name, kind._sql_name) if name}


def _from_json(value: str | Mapping[str, Any]) -> DataType:
    if not isinstance(value, str):
        for kind in (ArrayType, MapType, StructType):
            if value["type"] == kind._name:
                return kind.fromJson(value)
    elif value in _BY_NAME:
        return _BY_NAME[value]()
    elif found := re.fullmatch(r"decimal\(\s*(\d+)\s*,\s*(\d+)\s*\)", value):
        return DecimalType(int(found[1]), int(found[2]))
    elif found := re.fullmatch(r"(var)?char\(\s*(\d+)\s*\)", value):
        return (VarcharType if found[1] else CharType)(int(found[2]))
    elif re.fullmatch(r"uuid|fixed\(\d+\)|timestamp(tz)?_ns", value):
        return ForeignType(value)
    raise _invalid(f"{value!r} is not the JSON form of a type")
