"""A session that has made a long history sees whatever another process does to the table."""

import json

import pytest

from tools.harness.cli import Shell

# Past the first merge of manifests, and long enough for the log not to be listed every time.
APPENDS = 112
LAYOUTS = {"iceberg": "t", "delta": "t", "iceberg by path": "iceberg.`{}`"}
PROBES = [0, 5, 6, APPENDS - 1, 1000, 1001, 2**40]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_session_is_never_stale(sandur, tmp_path, layout):
    table_format = layout.split()[0]
    t = LAYOUTS[layout].format(tmp_path / "t")
    widening = "TBLPROPERTIES ('delta.enableTypeWidening' = 'true')" * (table_format == "delta")
    create = f"CREATE TABLE {t} (id INT, n INT) USING {table_format} {widening}"
    model = {}

    with Shell(sandur, "jsonl") as session, Shell(sandur, "jsonl") as rival:

        def rows(shell, query):
            return [json.loads(line) for line in shell.execute(query).output.splitlines()]

        def check():
            for key in PROBES:
                expected = [{"n": model[key]}] if key in model else []
                assert rows(session, f"SELECT n FROM {t} WHERE id = {key}") == expected
            assert rows(session, f"SELECT count(*) AS n FROM {t}") == [{"n": len(model)}]

        def append(shell, key, n=0):
            shell.execute(f"INSERT INTO {t} VALUES ({key}, {n})")
            model[key] = n

        def check_afresh():
            found = sandur.records(f"SELECT id, n FROM {t} ORDER BY id")
            assert [(row["id"], row["n"]) for row in found] == sorted(model.items())

        session.execute(create)
        for key in range(APPENDS):
            append(session, key)
        check()
        version = rows(session, f"DESCRIBE HISTORY {t} LIMIT 1")[0]["version"]
        restored = dict(model)

        append(rival, 1000)
        check()
        rival.execute(f"UPDATE {t} SET id = 1001, n = 7 WHERE id = 5")
        model[1001] = model.pop(5) + 7
        check()
        rival.execute(f"RESTORE TABLE {t} TO VERSION AS OF {version}")
        model = restored
        check()
        rival.execute(f"ALTER TABLE {t} ALTER COLUMN id TYPE BIGINT")
        append(rival, 2**40)
        check()
        rival.execute(f"ERASE FROM {t} WHERE id = 6")
        del model[6]
        append(session, 5000)
        check()
        for key in range(2000, 2012):
            append(session if key % 3 else rival, key)
        check()
        check_afresh()

        if layout == "iceberg by path":
            (tmp_path / "t").rename(tmp_path / "dropped")
        else:
            rival.execute(f"DROP TABLE {t} PURGE")
        rival.execute(create)
        model = {}
        for key in range(APPENDS + 25):
            append(rival, key, 1)
        check()
        append(session, 1000)
        check_afresh()
