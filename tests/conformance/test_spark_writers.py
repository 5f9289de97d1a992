"""Spark and Sandur write to one table at the same time."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import ledger
import pytest
from py4j.protocol import Py4JJavaError
from twins import verify_checksum

from tools.harness.spark import ICEBERG_CATALOG

QUERY = "SELECT id, balance FROM {} ORDER BY id"


def test_spark_is_one_of_eight_writers_on_iceberg(sandur, spark):
    in_spark = f"{ICEBERG_CATALOG}.default.bank"
    sandur.execute(ledger.create("bank", "iceberg"))
    sandur.execute("ALTER TABLE bank SET TBLPROPERTIES ('commit.retry.num-retries' = '20')")
    finished = threading.Event()

    def while_spark_writes(writer):
        # With pauses, or Spark's slow transfers would lose every time.
        for entry in ledger.entries(writer, 1000):
            yield entry
            if finished.wait(4 if entry.is_append else 1):
                return

    by_spark = []
    with ThreadPoolExecutor(7) as pool:
        writers = [
            pool.submit(ledger.write, sandur, "bank", while_spark_writes(n)) for n in range(2, 9)
        ]
        try:
            for entry in ledger.entries(1, 9):
                try:
                    spark.execute(entry.sql.format(table=in_spark))
                    by_spark.append(entry)
                except Py4JJavaError as error:
                    if "ValidationException" not in str(error) or entry.is_append:
                        raise
        finally:
            finished.set()
    by_sandur = [entry for writer in writers for entry in writer.result()]
    assert {entry.is_append for entry in by_sandur} == {True, False}
    expected = ledger.rows_after(by_spark + by_sandur)
    assert sandur.records(QUERY.format("bank")) == expected
    assert spark.arrow(QUERY.format(in_spark)).to_pylist() == expected


@pytest.mark.parametrize("layout", ["delta", "delta-vectors", "iceberg-vectors"])
def test_the_engines_alternate(sandur, spark, layout):
    """Spark's commit to a local Delta table is not atomic across processes, so they take turns."""
    name = f"bank_{layout.replace('-', '_')}"
    location = sandur.warehouse / "default" / name
    is_delta = layout.startswith("delta")
    in_spark = f"delta.`{location}`" if is_delta else f"{ICEBERG_CATALOG}.default.{name}"
    sandur.execute(ledger.create(name, layout))
    entries = list(ledger.entries(1, 7))
    for entry, (engine, table) in zip(
        entries, itertools.cycle([(sandur, name), (spark, in_spark)]), strict=False
    ):
        engine.execute(entry.sql.format(table=table))
    assert sandur.records(QUERY.format(name)) == ledger.rows_after(entries)
    assert spark.arrow(QUERY.format(in_spark)).to_pylist() == ledger.rows_after(entries)
    if is_delta:
        verify_checksum(spark, location)


def test_sparks_open_delta_transaction_sees_sandurs_commit(sandur, spark):
    """Sandur commits between Spark's read and Spark's commit."""
    jvm = spark.session._jvm
    delta = jvm.org.apache.spark.sql.delta
    sandur.execute(ledger.create("overtaken", "delta"))
    location = sandur.warehouse / "default/overtaken"
    log = delta.DeltaLog.forTable(spark.session._jsparkSession, str(location))
    operation = getattr(getattr(delta, "DeltaOperations$ManualUpdate$"), "MODULE$")

    def remove_every_file(meanwhile):
        transaction = log.startTransaction()
        files = jvm.scala.jdk.javaapi.CollectionConverters.asJava(transaction.filterFiles())
        removals = jvm.PythonUtils.toSeq([file.remove() for file in files])
        sandur.execute(meanwhile)
        transaction.commit(removals, operation)

    with pytest.raises(Exception, match="DELTA_CONCURRENT"):
        remove_every_file("UPDATE overtaken SET balance = 5 WHERE id = 1")
    assert sandur.records("SELECT sum(balance) AS total FROM overtaken") == [{"total": 5}]
