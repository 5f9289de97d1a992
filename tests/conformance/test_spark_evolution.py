"""Random ALTER, INSERT, UPDATE and DELETE statements alternate between the engines on one table."""

import json
from decimal import Decimal

import pytest
from evolution_model import plain, steps
from twins import verify_checksum

from tools.harness.rows import assert_same_table, columns


@pytest.mark.parametrize(
    ("table_format", "seed", "count"),
    [("iceberg", 1, 20), ("iceberg", 2, 20), ("delta", 1, 10), ("delta", 2, 10)],
)
def test_both_engines_follow_the_model(twins, sandur, spark, table_format, seed, count):
    t = twins(table_format)
    table = t.ours
    query = "SELECT * FROM $t ORDER BY id"
    for number, step in enumerate(steps(seed, "$t", table_format, count, spark_compatible=True)):
        sandurs_turn = (number + seed) % 2 == 0
        print("Sandur:" if sandurs_turn else "Spark:", step.sql)
        if sandurs_turn:
            sandur.execute(t.sql(step.sql, table.in_sandur))
        else:
            spark.execute(t.sql(step.sql, table.in_spark))

        seen = sandur.arrow(t.sql(query, table.in_sandur))
        assert columns(seen) == step.schema
        lines = sandur.run(
            "--format", "jsonl", script=t.sql(query, table.in_sandur)
        ).stdout.splitlines()
        assert [plain(json.loads(line, parse_float=Decimal)) for line in lines] == step.rows
        for probe in step.probes:
            assert [
                row["id"] for row in sandur.records(t.sql(probe.sql, table.in_sandur))
            ] == probe.ids

        if sandurs_turn:
            assert_same_table(spark.arrow(f"SELECT * FROM {table.in_spark}"), seen)
            probe = step.probes[0]
            assert spark.arrow(t.sql(probe.sql, table.in_spark))["id"].to_pylist() == probe.ids
    if table_format == "delta":
        sandur.execute(f"ALTER TABLE {table.in_sandur} SET TBLPROPERTIES ('done' = 'yes')")
        verify_checksum(spark, table.location)
