import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sandur import errors

SCHEMA = pa.schema({"id": pa.int64()})


def reader_of(batches):
    return pa.RecordBatchReader.from_batches(
        SCHEMA, (pa.record_batch([ids], schema=SCHEMA) for ids in batches)
    )


def test_buffers_are_shared_both_ways(spark):
    table = pa.table({"id": range(1000), "name": ["x"] * 1000})
    back = spark.createDataFrame(table).select("name", "id").toArrow()
    for name in table.column_names:
        assert (
            back[name].chunk(0).buffers()[-1].address == table[name].chunk(0).buffers()[-1].address
        )


def test_slices_of_nested_columns_keep_their_rows(spark):
    table = pa.table({"s": [{"t": {"n": i}, "xs": [i]} for i in range(5000)]}).slice(7)
    frame = spark.createDataFrame(table).where("s.t.n = s.xs[0]").select("s.t.n")
    assert [row.n for row in frame.collect()] == list(range(7, 5000))


def test_pandas_and_polars(spark):
    frame = spark.createDataFrame(
        pd.DataFrame({"x": [1.5, float("nan")], "s": ["a", None]}, index=[7, 3])
    )
    assert frame.collect() == [(1.5, "a"), (None, None)]
    assert frame.toPandas()["x"].isna().tolist() == [False, True]
    table = pl.DataFrame({"id": [1, None], "s": ["a", "b"], "xs": [[1], []]})
    assert pl.DataFrame(spark.createDataFrame(table).where("s IS NOT NULL")).equals(table)


def test_a_schema_converts_only_what_stays_the_same(spark):
    frame = spark.createDataFrame(pa.table({"a": [1]}), "id INT NOT NULL COMMENT 'key'")
    assert (frame.schema.toDDL(), frame.collect()) == ("id INT NOT NULL COMMENT 'key'", [(1,)])
    for values in ([2**40], [1.5], ["1"], [None, 1]):
        with pytest.raises(errors.SandurError, match=r"OVERFLOW|INCOMPATIBLE|NOT_NULL"):
            spark.createDataFrame(pa.table({"a": values}), frame.schema)


def test_a_reader_is_streamed_once(spark, table_format):
    made = []
    frame = spark.createDataFrame(reader_of(made.append(i) or [i] for i in range(3))).where(
        "id > 0"
    )
    assert (frame._repr_html_(), made) == (None, [])
    assert frame.write.saveAsTable("t", table_format).rows_inserted == 2
    with pytest.raises(errors.IllegalArgumentException, match="only once"):
        frame.writeTo("t").append()


def test_a_stream_that_fails_writes_nothing(spark):
    for failure, message in [
        (lambda: 1 / 0, "division by zero"),
        (spark.range(1).count, "another session"),
    ]:
        frame = spark.createDataFrame(reader_of([failure() if i else 0] for i in range(2)))
        with pytest.raises(errors.SandurError, match=message):
            frame.write.saveAsTable("t")
        assert spark.sql("SHOW TABLES").isEmpty()


def test_rows_are_computed_as_they_are_read(spark):
    reader = pa.RecordBatchReader.from_stream(spark.range(10**15))
    spark.stop()
    assert reader.read_next_batch().num_rows > 0
    reader.close()
