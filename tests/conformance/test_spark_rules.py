"""Each engine honours the constraints, defaults and metadata that the other put on a Delta table."""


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
