"""`session.createDataFrame`."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from sandur._infer import infer_schema
from sandur._sql import quote_name
from sandur._to_arrow import stream_of
from sandur.column import to_column
from sandur.errors import _invalid
from sandur.types import DataType, StructType, TimestampNTZType

if TYPE_CHECKING:
    from sandur.dataframe import DataFrame
    from sandur.session import Session

Schema = DataType | str | Sequence[str] | None


def create(session: Session, data: Any, schema: Schema) -> DataFrame:
    declared = DataType.fromDDL(schema) if isinstance(schema, str) else schema
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame):
        return _from_pandas(session, data, declared)
    if hasattr(data, "__arrow_c_stream__"):
        return _shaped(_from_arrow(session, data), declared)
    if isinstance(data, str | bytes | Mapping):
        hint = "Give a list of rows, or a PyArrow, pandas or Polars table."
        raise _invalid(f"cannot make a data frame of a {type(data).__name__}", hint)
    return _from_rows(session, list(data), declared)


def _from_rows(session: Session, rows: list[Any], schema: Schema) -> DataFrame:
    if isinstance(schema, StructType):
        columns = schema
    elif isinstance(schema, DataType):
        columns, rows = StructType().add("value", schema), [(value,) for value in rows]
    else:
        return _shaped(_from_rows(session, rows, infer_schema(rows)), schema)
    return _receive(session, stream_of(rows, columns, session._zone()))


def _from_arrow(session: Session, data: Any) -> DataFrame:
    # A reader gives its batches once and may be larger than memory, so it is not read yet.
    once = isinstance(data, Iterator) or hasattr(data, "read_next_batch")
    return _receive(session, data.__arrow_c_stream__(), once)


def _from_pandas(session: Session, data: Any, schema: Schema) -> DataFrame:
    """As in PySpark, the index is dropped, NaN is NULL, and naive times are the session's."""
    if not find_spec("pyarrow"):
        rows = data.astype(object).where(data.notna(), None).itertuples(index=False, name=None)
        return _from_rows(session, list(rows), schema or list(map(str, data.columns)))
    frame = _from_arrow(session, data.reset_index(drop=True))
    wanted = [field.dataType for field in schema] if isinstance(schema, StructType) else []
    for i, field in enumerate(frame.schema):
        if field.dataType == TimestampNTZType() and wanted[i : i + 1] != [field.dataType]:
            column = to_column(quote_name(field.name))
            frame = frame.withColumn(field.name, column.cast("timestamp"))
    return _shaped(frame, schema)


def _receive(session: Session, capsule: object, once: bool = False) -> DataFrame:
    with session._engine() as engine:
        frame = session._frame(engine.receive(capsule, once))
    frame._reads_stream = once
    return frame


def _shaped(frame: DataFrame, schema: Schema) -> DataFrame:
    if schema is None:
        return frame
    if not isinstance(schema, DataType):
        return frame.toDF(*schema, *frame.columns[len(schema) :])
    session = frame.sparkSession
    like = _from_rows(session, [], schema)
    with session._engine() as engine:
        return session._frame(engine.convert(frame._view, like._view))
