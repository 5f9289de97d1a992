"""Two tables on which Sandur and Spark take turns.

Each statement runs twice: in Sandur on one table and in Spark on the other. Then the engines swap
tables. So each always builds on the other's files, and Spark's result judges Sandur's.
"""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlparse

import pyarrow.parquet as pq
import pytest
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException

from tools.harness.cli import SandurError
from tools.harness.readers import delta_query, iceberg_catalog
from tools.harness.rows import assert_same_rows, assert_same_table, columns
from tools.harness.spark import ICEBERG_CATALOG


@dataclass
class Table:
    name: str
    location: Path
    in_sandur: str
    in_spark: str


def verify_checksum(spark, location):
    """Spark replays the log, and throws unless the newest .crc file agrees with it."""
    jvm, session = spark.session._jvm, spark.session._jsparkSession
    log = jvm.org.apache.spark.sql.delta.DeltaLog.forTable(session, str(location))
    nothing = jvm.scala.Option.empty()
    snapshot = log.update(False, nothing, nothing)
    assert snapshot.checksumOpt().isDefined(), "Spark found no checksum that it can read"
    assert snapshot.validateChecksum(jvm.PythonUtils.toScalaMap({}))


class Twins:
    """In statements, `$t` stands for the table and `$format` for its format."""

    def __init__(self, sandur, spark, table_format, name):
        self.sandur, self.spark, self.format = sandur, spark, table_format
        # `ours` is the one that Sandur wrote last.
        self.ours, self.theirs = (self._table(f"{name}_{side}") for side in "ab")

    def _table(self, name):
        location = self.sandur.warehouse / "default" / name
        if self.format == "iceberg":
            return Table(name, location, name, f"{ICEBERG_CATALOG}.default.{name}")
        return Table(name, location, f"delta.`{location}`", f"delta.`{location}`")

    def sql(self, text, table):
        return re.sub(r"\$t\b", lambda _: table, text).replace("$format", self.format)

    def _in_spark(self, statements, table):
        for statement in statements:
            self.spark.execute(self.sql(statement, table.in_spark))

    def _in_sandur(self, statements, table):
        self.sandur.execute(self.sql(";\n".join(statements), table.in_sandur))

    def turn(self, *statements):
        """After the statements, each engine must read the same from what the other wrote."""
        self.ours, self.theirs = self.theirs, self.ours
        with ThreadPoolExecutor(1) as pool:
            in_spark = pool.submit(self._in_spark, statements, self.theirs)
            self._in_sandur(statements, self.ours)
            seen_by_spark = self.spark.arrow(f"SELECT * FROM {self.ours.in_spark}")
            if self.format == "delta":
                verify_checksum(self.spark, self.ours.location)
            in_spark.result()
        for table in (self.ours, self.theirs):
            assert_same_table(self.sandur.arrow(f"SELECT * FROM {table.in_sandur}"), seen_by_spark)
        self.rows = seen_by_spark

    def refused(self, statement, code, spark_says):
        """Each engine refuses it on the table that the other wrote. Sandur leaves no trace."""
        table = self.theirs
        before = set(filter(Path.is_file, table.location.rglob("*")))
        with pytest.raises(SandurError) as refusal:
            self._in_sandur([statement], table)
        assert refusal.value.code == code
        assert set(filter(Path.is_file, table.location.rglob("*"))) == before
        with pytest.raises((PySparkException, Py4JJavaError), match=spark_says):
            self._in_spark([statement], self.ours)

    def expect(self, query, rows):
        """Sandur's table gives these rows in both engines."""
        for engine, table in ((self.sandur, self.ours.in_sandur), (self.spark, self.ours.in_spark)):
            found = engine.arrow(self.sql(query, table)).to_pylist()
            assert sorted((tuple(row.values()) for row in found), key=repr) == sorted(
                rows, key=repr
            )

    def filters(self, *conditions, in_spark=True):
        """Pruning by the other engine's statistics loses no row. The table needs a column `id`."""
        tests = ", ".join(f"{condition} AS c{i}" for i, condition in enumerate(conditions))
        unpruned = self.spark.arrow(f"SELECT id, {tests} FROM {self.ours.in_spark}").to_pylist()
        query = " UNION ALL ".join(
            f"SELECT {i} AS n, id FROM $t WHERE {condition}"
            for i, condition in enumerate(conditions)
        )
        readings = [(self.sandur, self.ours.in_sandur), (self.sandur, self.theirs.in_sandur)]
        for engine, table in readings + [(self.spark, self.ours.in_spark)] * in_spark:
            found = engine.arrow(self.sql(query, table)).to_pylist()
            for i, condition in enumerate(conditions):
                expected = sorted(row["id"] for row in unpruned if row[f"c{i}"])
                assert expected, f"{condition} matches nothing, so it proves nothing"
                got = sorted(row["id"] for row in found if row["n"] == i)
                assert got == expected, f"{type(engine).__name__} on {table}: {condition}"

    def other_reader_agrees(self):
        """PyIceberg, through Sandur's catalog.db, or delta-rs."""
        if self.format == "delta":
            seen = delta_query(self.ours.location)
        else:
            seen = self.pyiceberg().scan().to_arrow()
        assert seen.column_names == self.rows.column_names
        # PyIceberg reads a NULL array of structs as an empty one, whoever wrote it.
        misread = [
            name
            for name, kind in columns(seen)
            if self.format == "iceberg" and kind.startswith("array<struct")
        ]
        assert_same_rows(seen.drop_columns(misread), self.rows.drop_columns(misread))

    def pyiceberg(self):
        catalog = iceberg_catalog(self.sandur.warehouse, ICEBERG_CATALOG)
        return catalog.load_table(f"default.{self.ours.name}")

    def most_row_groups(self):
        """In any one data file of Sandur's table."""
        query = f"SELECT DISTINCT _file FROM {self.ours.in_sandur}"
        files = self.sandur.records(query)
        return max(pq.read_metadata(urlparse(row["_file"]).path).num_row_groups for row in files)
