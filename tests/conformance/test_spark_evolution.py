"""Random changes alternate between the engines on one table. $SANDUR_MODEL_SEEDS makes more."""

import json
import os
from decimal import Decimal

import pytest
from evolution_model import plain, steps
from twins import verify_checksum

from tools.harness.cli import Shell
from tools.harness.rows import assert_same_table, columns

SEEDS = int(os.environ.get("SANDUR_MODEL_SEEDS", "2"))


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize(("table_format", "count"), [("iceberg", 20), ("delta", 10)])
def test_both_engines_follow_the_model(twins, sandur, spark, table_format, seed, count):
    t = twins(table_format)
    table = t.ours
    with Shell(sandur, "jsonl") as shell:

        def records(sql):
            lines = shell.execute(t.sql(sql, table.in_sandur)).output.split("\n")
            return [json.loads(line, parse_float=Decimal) for line in lines if line]

        changes = steps(seed, "$t", table_format, count, spark_compatible=True)
        for number, step in enumerate(changes):
            sandurs_turn = (number + seed) % 2 == 0
            print("Sandur:" if sandurs_turn else "Spark:", step.sql)
            if sandurs_turn:
                records(step.sql)
            else:
                spark.execute(t.sql(step.sql, table.in_spark))

            seen = sandur.arrow(f"SELECT * FROM {table.in_sandur}")
            assert columns(seen) == step.schema
            assert plain(records("SELECT * FROM $t ORDER BY id")) == step.rows
            for probe in step.probes:
                assert [row["id"] for row in records(probe.sql)] == probe.ids

            if sandurs_turn:
                assert_same_table(spark.arrow(f"SELECT * FROM {table.in_spark}"), seen)
                probe = step.probes[0]
                assert spark.arrow(t.sql(probe.sql, table.in_spark))["id"].to_pylist() == probe.ids
    if table_format == "delta":
        sandur.execute(f"ALTER TABLE {table.in_sandur} SET TBLPROPERTIES ('done' = 'yes')")
        verify_checksum(spark, table.location)
