"""Each engine honours the constraints, defaults and metadata that the other put on a Delta table."""

import json

import pytest
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException

from tools.harness.cli import SandurError

SPARK_ERRORS = (PySparkException, Py4JJavaError)


def test_constraints_and_defaults(twins):
    t = twins("delta")
    t.turn(
        "CREATE TABLE $t (Id INT, code VARCHAR(3) NOT NULL DEFAULT 'x\\'y', n DECIMAL(3,1) DEFAULT 1 + 0.5, "
        "addr STRUCT<zip: STRING NOT NULL>) USING delta "
        "TBLPROPERTIES ('delta.feature.allowColumnDefaults' = 'supported')",
        "ALTER TABLE $t ADD CONSTRAINT positive CHECK (id > 0 AND code <> 'no')",
    )
    address = "named_struct('zip', 'z')"
    t.refused(
        f"INSERT INTO $t VALUES (NULL, 'a', 1, {address})",
        "CHECK_CONSTRAINT_VIOLATION",
        "CHECK constraint positive",
    )
    t.refused(
        f"INSERT INTO $t VALUES (1, 'long', 1, {address})", "EXCEED_LIMIT_LENGTH", "(?i)length"
    )
    t.refused(
        "INSERT INTO $t VALUES (1, 'a', 1, NULL)", "NOT_NULL_CONSTRAINT_VIOLATION", "addr.zip"
    )
    t.refused("ALTER TABLE $t ADD COLUMN ID STRING", "COLUMN_ALREADY_EXISTS", "already exists")
    t.turn(
        f"INSERT INTO $t (id, addr) VALUES (1, {address})",
        "ALTER TABLE $t ALTER COLUMN n SET DEFAULT 7",
        "ALTER TABLE $t DROP CONSTRAINT positive",
        "ALTER TABLE $t SET TBLPROPERTIES ('delta.appendOnly' = 'true')",
    )
    t.refused("DELETE FROM $t WHERE id = 1", "APPEND_ONLY_TABLE", "DELTA_CANNOT_MODIFY_APPEND_ONLY")
    t.turn(f"INSERT INTO $t VALUES (-2, 'no', DEFAULT, {address})")
    t.expect("SELECT id, code, CAST(n AS STRING) FROM $t", [(1, "x'y", "1.5"), (-2, "no", "7.0")])


def test_an_append_only_table_cannot_be_replaced(twins):
    t = twins("delta")
    table = "TABLE $t USING delta TBLPROPERTIES ('delta.appendOnly' = 'true') AS SELECT 1 AS id"
    t.turn(f"CREATE {table}")
    t.refused(f"REPLACE {table}", "APPEND_ONLY_TABLE", "DELTA_CANNOT_MODIFY_APPEND_ONLY")


def test_generated_and_identity_columns_and_metadata(twins, sandur, spark):
    t = twins("delta")
    sandur.execute(
        f"CREATE TABLE {t.ours.in_sandur} (key BIGINT GENERATED ALWAYS AS IDENTITY (START WITH 10 INCREMENT BY 5), "
        "id INT COMMENT '番号' METADATA ('source' = 'crm'), twice INT GENERATED ALWAYS AS (id * 2)) USING delta"
    )
    # Spark's SQL cannot declare these.
    jvm, session = spark.session._jvm, spark.session._jsparkSession
    api = jvm.io.delta.tables.DeltaTable
    metadata = jvm.org.apache.spark.sql.types.Metadata.fromJson(
        '{"comment": "番号", "source": "crm"}'
    )
    builder = api.create(session).location(str(t.theirs.location))
    for column in (
        api.columnBuilder(session, "key")
        .dataType("BIGINT")
        .generatedAlwaysAsIdentity(10, 5)
        .build(),
        jvm.org.apache.spark.sql.types.StructField(
            "id", session.parseDataType('"integer"'), True, metadata
        ),
        api.columnBuilder(session, "twice").dataType("INT").generatedAlwaysAs("id * 2").build(),
    ):
        builder.addColumn(column)
    builder.execute()

    t.refused(
        "INSERT INTO $t (id, twice) VALUES (1, 3)", "CHECK_CONSTRAINT_VIOLATION", "Generated Column"
    )
    t.turn("INSERT INTO $t (id) VALUES (1)")
    t.turn("INSERT INTO $t (id) VALUES (2)", "UPDATE $t SET id = 4 WHERE id = 1")
    t.expect("SELECT key, id, twice FROM $t", [(10, 4, 8), (15, 2, 4)])
    for table in (t.ours, t.theirs):
        assert spark.session.table(table.in_spark).schema["id"].metadata == {
            "comment": "番号",
            "source": "crm",
        }
        statement = sandur.records(f"SHOW CREATE TABLE {table.in_sandur}")[0]["createtab_stmt"]
        assert "METADATA ('source' = 'crm')" in statement


def test_invariants_and_constraints_that_only_spark_can_evaluate(sandur, spark, tmp_path):
    table = f"delta.`{tmp_path}`"
    spark.execute(f"CREATE TABLE {table} (id INT, name STRING) USING delta")
    # No statement makes an invariant any more, so it is put in the log as old releases did.
    first = tmp_path / "_delta_log" / f"{0:020}.json"
    [action] = [a for a in map(json.loads, first.read_text().splitlines()) if "metaData" in a]
    schema = json.loads(action["metaData"]["schemaString"])
    rule = json.dumps({"expression": {"expression": "id > 0"}})
    schema["fields"][0]["metadata"]["delta.invariants"] = rule
    action["metaData"]["schemaString"] = json.dumps(schema)
    first.with_name(f"{1:020}.json").write_text(json.dumps(action))

    sandur.execute(f"INSERT INTO {table} VALUES (1, 'a'); ALTER TABLE {table} ADD COLUMN n INT")
    with pytest.raises(SandurError, match=r"the invariant on `id` \(id > 0\)"):
        sandur.execute(f"INSERT INTO {table} VALUES (0, 'a', 1)")
    with pytest.raises(SPARK_ERRORS, match="id > 0"):
        spark.execute(f"INSERT INTO {table} VALUES (0, 'a', 1)")

    spark.execute(f"ALTER TABLE {table} ADD CONSTRAINT odd CHECK (size(sentences(name)) > 0)")
    for write in (f"INSERT INTO {table} VALUES (2, 'b', 1)", f"UPDATE {table} SET n = 1"):
        with pytest.raises(SandurError, match="cannot evaluate the CHECK constraint `odd`"):
            sandur.execute(write)
    assert sandur.records(f"SELECT id FROM {table}") == [{"id": 1}]
    contract = tmp_path.with_suffix(".sql")
    contract.write_text(sandur.run("contract", "export", table).stdout)
    assert sandur.run("contract", "plan", str(contract)).stdout == ""


@pytest.mark.parametrize("table_format", ["iceberg", "delta"])
def test_spark_works_on_what_a_contract_left(twins, sandur, spark, tmp_path, table_format):
    """One commit renames, widens, adds, drops and constrains."""
    table = twins(table_format).ours
    contract = tmp_path / "t.sql"

    def apply(columns):
        contract.write_text(f"CREATE TABLE {table.in_sandur} ({columns}) USING {table_format}")
        sandur.run("contract", "apply", str(contract), "--allow-breaking", "--allow-destructive")

    apply("id INT, name VARCHAR(3) METADATA ('source' = 'crm'), old INT")
    spark.execute(f"INSERT INTO {table.in_spark} VALUES (1, 'Ada', 9)")
    apply(
        "id BIGINT NOT NULL CHECK (id > 0), nick VARCHAR(5) COMMENT '昵称' RENAMED FROM name, "
        "state STRING DEFAULT 'new'"
    )
    spark.execute(f"INSERT INTO {table.in_spark} (id, nick) VALUES (5000000000, 'Grace')")
    with pytest.raises(SPARK_ERRORS, match=r"(?i)null"):
        spark.execute(f"INSERT INTO {table.in_spark} VALUES (NULL, 'a', 'b')")
    expected = [
        {"id": 1, "nick": "Ada", "state": "new" if table_format == "iceberg" else None},
        {"id": 5000000000, "nick": "Grace", "state": "new"},
    ]
    assert spark.arrow(f"SELECT * FROM {table.in_spark} ORDER BY id").to_pylist() == expected
    assert sandur.records(f"SELECT * FROM {table.in_sandur} ORDER BY id") == expected
    metadata = spark.session.table(table.in_spark).schema["nick"].metadata
    assert metadata["comment"] == "昵称"
    assert metadata.get("source") == ("crm" if table_format == "delta" else None)
    assert "'source' = 'crm'" in sandur.run("contract", "export", table.in_sandur).stdout
    assert sandur.run("contract", "plan", str(contract)).stdout == ""
