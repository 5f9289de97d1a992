"""Other engines read a table after one session of ours has appended to it hundreds of times."""

import pytest
from twins import verify_checksum

from tools.harness.readers import delta_query, iceberg_catalog
from tools.harness.spark import ICEBERG_CATALOG

APPENDS = 225


@pytest.mark.parametrize("table_format", ["iceberg", "delta"])
def test_hundreds_of_appends(sandur, spark, table_format):
    name = f"appended_{table_format}"
    statements = [f"CREATE TABLE {name} (id INT, p INT) USING {table_format} PARTITIONED BY (p)"]
    for key in range(APPENDS):
        statements.append(f"INSERT INTO {name} VALUES ({key}, {key % 3 or 'NULL'})")
        if key % 50 == 49:
            statements.append(f"DELETE FROM {name} WHERE id = {key - 20}")
    sandur.execute(";\n".join(statements))
    expected = [{"id": k, "p": k % 3 or None} for k in range(APPENDS) if k % 50 != 29 or k > 200]

    location = sandur.warehouse / "default" / name
    if table_format == "delta":
        in_spark, other = f"delta.`{location}`", delta_query(location)
        verify_checksum(spark, location)
    else:
        table = iceberg_catalog(sandur.warehouse, ICEBERG_CATALOG).load_table(f"default.{name}")
        in_spark, other = f"{ICEBERG_CATALOG}.default.{name}", table.scan().to_arrow()
        assert len(table.snapshots()) == len(table.history()) == len(statements) - 1
        assert len(table.current_snapshot().manifests(table.io)) < 50
    assert other.sort_by("id").to_pylist() == expected
    assert spark.arrow(f"SELECT * FROM {in_spark}").sort_by("id").to_pylist() == expected
    assert spark.arrow(f"SELECT p FROM {in_spark} WHERE id = 101").to_pylist() == [{"p": 2}]
