"""Lazy data frames."""

from __future__ import annotations

import json
import operator
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, overload

from sandur import _native
from sandur._display import Preview
from sandur._from_arrow import rows_of
from sandur._sql import quote_name, split_name
from sandur.column import Column, to_column
from sandur.errors import _from_engine, _invalid
from sandur.functions import expr
from sandur.types import Row, StructType, TimestampType
from sandur.writer import DataFrameWriter, DataFrameWriterV2

if TYPE_CHECKING:
    from sandur.session import Session

_INPUT = "__frame__"
_SHOWN_ROWS = 20
_Columns = Column | str | Sequence[Column | str]


class DataFrame:
    """A query that has been checked but not run. Each action reads the tables as they are then."""

    def __init__(self, session: Session, view: _native.View) -> None:
        self.sparkSession = session
        #: What the statement that gave this frame did to a table, if it wrote to one.
        self.writeSummary: _native.WriteSummary | None = None
        self._view = view
        self._reads_stream = False
        # Tells a column from an earlier one of the same name, by the name in lower case.
        self._identities = {name.lower(): object() for name in self.columns}

    @property
    def schema(self) -> StructType:
        return StructType.fromJson(json.loads(self._view.schema_json()))

    @property
    def columns(self) -> list[str]:
        return [field["name"] for field in json.loads(self._view.schema_json())["fields"]]

    @property
    def dtypes(self) -> list[tuple[str, str]]:
        return [(field.name, field.dataType.simpleString()) for field in self.schema]

    def printSchema(self, level: int | None = None) -> None:
        print(self.schema.treeString(level))

    # Transformations.

    def select(self, *cols: _Columns) -> DataFrame:
        """Strings are names. For SQL expressions, use selectExpr."""
        items = self._own(cols or ["*"])
        frame = self._derive(", ".join(item._item() for item in items))
        kept = {item._name.lower() for item in items if item._name}
        for name in frame._identities:
            if not kept & {name, "*"}:
                frame._identities[name] = object()
        return frame

    def selectExpr(self, *expressions: str | Sequence[str]) -> DataFrame:
        return self.select([expr(text) for text in _flattened(expressions)])

    def filter(self, condition: Column | str) -> DataFrame:
        """A string is one SQL condition."""
        (column,) = self._own([expr(condition) if isinstance(condition, str) else condition])
        return self._derive("*", f" WHERE {column._operand()}")

    where = filter

    def orderBy(self, *cols: _Columns, ascending: bool | Sequence[bool] = True) -> DataFrame:
        keys = self._own(cols)
        flags = ascending if isinstance(ascending, Sequence) else [ascending] * len(keys)
        if not keys or len(flags) != len(keys):
            raise _invalid("orderBy needs columns, and one `ascending` for all or for each")
        pairs = zip(keys, flags, strict=True)
        terms = (f"{key._sql} {key._direction if up else 'DESC'}".rstrip() for key, up in pairs)
        return self._derive("*", f" ORDER BY {', '.join(terms)}")

    sort = orderBy

    def limit(self, num: int) -> DataFrame:
        return self._derive("*", f" LIMIT {operator.index(num):d}")

    def distinct(self) -> DataFrame:
        return self._derive("DISTINCT *")

    def withColumn(self, colName: str, col: Column) -> DataFrame:
        if not isinstance(col, Column):
            raise TypeError("withColumn takes a Column: use col, lit or expr of sandur.functions")
        if colName.lower() not in self._identities:
            return self.select("*", col.alias(colName))
        return self._replace(colName, lambda _: col.alias(colName))

    def withColumnRenamed(self, existing: str, new: str) -> DataFrame:
        return self._replace(existing, lambda old: old.alias(new))

    def drop(self, *cols: Column | str) -> DataFrame:
        names = [c if isinstance(c, str) else self._own([c])[0]._name or "" for c in cols]
        dropped = {name.lower() for name in names}
        kept = [quote_name(name) for name in self.columns if name.lower() not in dropped]
        if not kept:
            raise _invalid("a data frame cannot lose all of its columns")
        return self.select(kept)

    def toDF(self, *cols: str) -> DataFrame:
        frame = self._derive("*", f" AS renamed({', '.join(map(quote_name, cols))})")
        frame._identities = {name: object() for name in frame._identities}
        return frame

    def createOrReplaceTempView(self, name: str) -> None:
        self._name(name, replace=True)

    def createTempView(self, name: str) -> None:
        self._name(name, replace=False)

    # Actions.

    def count(self) -> int:
        return int(self._derive("count(*)").collect()[0][0])

    def isEmpty(self) -> bool:
        return self.limit(1).count() == 0

    def collect(self) -> list[Row]:
        """A TIMESTAMP becomes a naive datetime in the session's time zone."""
        return list(self._rows(at_once=True))

    def toLocalIterator(self) -> Iterator[Row]:
        """Rows that are computed as they are asked for."""
        return self._rows(at_once=False)

    def take(self, num: int) -> list[Row]:
        return self.limit(num).collect()

    def first(self) -> Row | None:
        return next(iter(self.take(1)), None)

    @overload
    def head(self) -> Row | None: ...
    @overload
    def head(self, n: int) -> list[Row]: ...
    def head(self, n: int | None = None) -> Row | list[Row] | None:
        return self.first() if n is None else self.take(n)

    def show(
        self, n: int = _SHOWN_ROWS, truncate: bool | int = True, vertical: bool = False
    ) -> None:
        """Prints `n` rows. `truncate` is the most characters in a cell; True is 20."""
        preview, length = self._preview(n), 20 if truncate is True else int(truncate)
        print(preview.records(length) if vertical else preview.table(length))

    def toArrow(self) -> Any:
        """A pyarrow.Table. To stream instead, pass the frame to RecordBatchReader.from_stream."""
        reader = import_module("pyarrow").RecordBatchReader
        return reader.from_stream(_Capsule(self._export(at_once=True))).read_all()

    def toPandas(self) -> Any:
        """A pandas.DataFrame. A TIMESTAMP column is naive, in the session's time zone."""
        pandas = import_module("pandas")
        if not find_spec("pyarrow"):
            return pandas.DataFrame(list(map(tuple, self.collect())), columns=self.columns)
        frame = self.toArrow().to_pandas(maps_as_pydicts="strict")
        zone = self.sparkSession._zone()
        for i, field in enumerate(self.schema):
            if isinstance(field.dataType, TimestampType):
                frame.isetitem(i, frame.iloc[:, i].dt.tz_convert(zone).dt.tz_localize(None))
        return frame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Starts the query. Rows are computed as the consumer reads them."""
        return self._export(at_once=False)

    @property
    def write(self) -> DataFrameWriter:
        return DataFrameWriter(self)

    def writeTo(self, table: str) -> DataFrameWriterV2:
        return DataFrameWriterV2(self, table)

    @overload
    def __getitem__(self, item: str | int) -> Column: ...
    @overload
    def __getitem__(self, item: Column | list[str]) -> DataFrame: ...
    def __getitem__(self, item: str | int | Column | list[str]) -> Column | DataFrame:
        if not isinstance(item, str | int):
            return self.filter(item) if isinstance(item, Column) else self.select(item)
        name = quote_name(self.columns[item]) if isinstance(item, int) else item
        column, top = to_column(name), split_name(name)[0].lower()
        if top not in self._identities:
            self.select(column)  # Raises, unless the name is qualified or a star.
            return column
        return Column(column._sql, ((top, self._identities[top]),), column._name)

    def __getattr__(self, name: str) -> Column:
        if name.startswith("__") or "_view" not in vars(self):
            raise AttributeError(name)
        if name in self.columns:
            return self[quote_name(name)]
        raise AttributeError(
            f"the data frame has no column or method named {name!r}. For joins, grouping and the "
            "rest of PySpark, call createOrReplaceTempView and write SQL."
        )

    def __repr__(self) -> str:
        if self.writeSummary:
            return repr(self.writeSummary)
        return f"DataFrame[{', '.join(f'{name}: {kind}' for name, kind in self.dtypes)}]"

    def _repr_html_(self) -> str | None:
        if self._reads_stream or not self.columns:
            return None
        return self._preview(_SHOWN_ROWS)._repr_html_()

    def _preview(self, count: int = _SHOWN_ROWS) -> Preview:
        count = min(max(count, 0), 2**31 - 2)
        rows = []
        if self.columns:
            view = self.limit(count + 1)._view
            with self.sparkSession._engine() as engine:
                rows = engine.texts(view)
        return Preview(self.columns, rows[:count], len(rows) > count)

    def _export(self, at_once: bool) -> object:
        with self.sparkSession._engine() as engine:
            return engine.export(self._view, at_once)

    def _rows(self, at_once: bool) -> Iterator[Row]:
        zone = self.sparkSession._zone()
        return rows_of(self._export(at_once), self.schema, zone)

    def _derive(self, items: str, clauses: str = "") -> DataFrame:
        text = f"SELECT {items} FROM {_INPUT}{clauses}"
        frame = self.sparkSession._query(text, {_INPUT: self._view})
        frame._reads_stream = self._reads_stream
        frame._identities = {
            n: self._identities.get(n, new) for n, new in frame._identities.items()
        }
        return frame

    def _own(self, cols: Sequence[_Columns]) -> list[Column]:
        """Refuses `df.x` where x is now another column, since PySpark would read the old one."""
        columns = [to_column(column) for column in _flattened(cols)]
        for name, identity in (source for column in columns for source in column._sources):
            if self._identities.get(name, identity) is not identity:
                message = f"the column `{name}` was taken from another data frame"
                hint = f"To mean this frame's column, write col({name!r})."
                raise _from_engine("UNRESOLVED_COLUMN", message, hint)
        return columns

    def _replace(self, name: str, replacement: Callable[[Column], Column]) -> DataFrame:
        olds = [(old.lower() == name.lower(), to_column(quote_name(old))) for old in self.columns]
        return self.select([replacement(column) if matches else column for matches, column in olds])

    def _name(self, name: str, replace: bool) -> None:
        parts = split_name(name)
        if len(parts) > 1:
            raise _from_engine("INVALID_NAME", f"a temporary view is in no namespace: {name}")
        with self.sparkSession._engine() as engine:
            engine.name(self._view, parts[0], replace)


class _Capsule:
    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._capsule


def _flattened(items: Sequence[Any]) -> list[Any]:
    return [x for item in items for x in (item if isinstance(item, list | tuple) else [item])]
