"""`sandur contract`, as a team would use it."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from folders import contents

USERS = """-- Everyone who has signed up.
CREATE TABLE shop.users (
  id INT NOT NULL,
  name VARCHAR(10) COMMENT 'Их имя',
  age INT,
  address STRUCT<city: STRING, zip: STRING>,
  CONSTRAINT adult CHECK (age >= 18)
) USING $format;
"""
INSERT = "INSERT INTO shop.users VALUES (1, 'Ada', 36, struct('London', NULL))"
ALLOW_ALL = ("--allow-breaking", "--allow-destructive")


class Project:
    """The folder `contracts`, and the warehouse beside it."""

    def __init__(self, cli, root, table_format):
        self.cli, self.root, self.format = cli, root, table_format

    def write(self, text, name="contracts/users.sql"):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text.replace("$format", self.format))

    def run(self, *arguments, status=0):
        return self.cli("contract", *arguments, status=status)

    def report(self, *arguments, status=3):
        lines = self.run(*arguments, "--format", "jsonl", status=status).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def rules(self, *arguments, status=3):
        return [finding["rule"] for finding in self.report(*arguments, status=status)]

    def sql(self, script):
        script = script.replace("$format", self.format)
        lines = self.cli("--format", "jsonl", stdin=script).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def files(self):
        return contents(self.root / "sandur-warehouse")

    def commits(self):
        return sum(path.suffix == ".json" for path in self.files())

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *identity, *arguments], cwd=self.root, check=True)


@pytest.fixture
def project(cli, tmp_path, table_format):
    return Project(cli, tmp_path, table_format)


@pytest.fixture
def live(project):
    """With the table of USERS, which has one row."""
    project.write(USERS)
    project.sql(f"CREATE NAMESPACE shop; {USERS} {INSERT}")
    return project


def test_a_first_contract_creates_its_table_once(project):
    project.write(USERS)
    assert project.rules("plan", "contracts") == ["create-namespace", "create-table"]
    assert not (project.root / "sandur-warehouse").exists()
    project.run("apply", "contracts")
    assert project.commits() == 1
    before = project.files()
    for verb in ("plan", "apply"):
        done = project.run(verb, "contracts")
        assert (done.stdout, done.stderr) == ("", "No changes.\n")
    assert project.files() == before


def test_an_export_plans_to_nothing_and_recreates_the_table(project):
    special = {
        "iceberg": """ALTER TABLE t ADD PARTITION FIELD bucket(4, id) AS shard;
            ALTER TABLE t ADD PARTITION FIELD days(at); ALTER TABLE t WRITE ORDERED BY id DESC;
            ALTER TABLE t SET IDENTIFIER FIELDS id; ALTER TABLE t ALTER COLUMN m.value SET NOT NULL;""",
        "delta": """ALTER TABLE t SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name',
            'delta.enableTypeWidening' = 'true', 'delta.appendOnly' = 'true');""",
    }
    project.sql(
        """CREATE TABLE t (id INT NOT NULL, y TINYINT DEFAULT -1, at TIMESTAMP, `select` CHAR(2) DEFAULT 'a',
          note STRING DEFAULT 'it\\'s; \\\\ \\n' COMMENT '注释\\n-- $\\u007Bx}' METADATA ('source' = 'crm'),
          m MAP<STRING, STRUCT<x: FLOAT COMMENT 'x' METADATA ('k' = 'v')>>, CHECK (id > 0 -- why
          )) USING $format COMMENT 'all of it' TBLPROPERTIES ('team' = 'a', 'delta.schema.autoMerge' = 'true');
        INSERT INTO t (id) VALUES (1);"""
        + special[project.format]
        + "ALTER TABLE t RENAME COLUMN note TO `the note`; ALTER TABLE t ALTER COLUMN m.value.x TYPE DOUBLE"
    )
    project.run("export", "t", "--output", "t.sql")
    assert project.rules("plan", "t.sql", status=0) == []
    project.run("apply", "t.sql", "--warehouse", "other")
    again = project.run("export", "t", "--warehouse", "other").stdout
    assert again == (project.root / "t.sql").read_text()


# An edit of USERS, and the rule and class of what it changes.
EDITS = [
    ("age INT,", "age INT, email STRING,", "add-column", "safe"),
    ("zip: STRING", "zip: STRING, lat: DOUBLE", "add-column", "safe"),
    ("VARCHAR(10)", "VARCHAR(20)", "widen-type", "safe"),
    ("id INT", "id BIGINT", "widen-type", "safe"),
    ("Их имя", "Name", "change-comment", "safe"),
    ("age INT", "age INT METADATA ('pii' = 'yes')", "change-metadata", "safe"),
    ("age INT", "age INT DEFAULT 18", "set-default", "safe"),
    ("$format", "$format TBLPROPERTIES ('team' = 'a')", "change-property", "safe"),
    ("age INT", "age INT NOT NULL", "set-not-null", "depends-on-data"),
    ("age INT", "age INT CHECK (age < 150)", "add-constraint", "depends-on-data"),
    ("age INT,", "age INT, email STRING NOT NULL,", "require-new-column", "breaking-for-writers"),
    ("city: STRING, zip: STRING", "zip: STRING, city: STRING", "move-column", "breaking-for-writers"),
    ("$format", "$format TBLPROPERTIES ('delta.schema.autoMerge' = 'false')", "restrict-writes", "breaking-for-writers"),
    ("id INT NOT NULL", "id INT", "drop-not-null", "breaking-for-readers"),
    (",\n  CONSTRAINT adult CHECK (age >= 18)", "", "drop-constraint", "breaking-for-readers"),
    ("zip: STRING", "code: STRING RENAMED FROM zip", "rename-column", "breaking-for-readers"),
    ("zip: STRING", "zip: BIGINT", "change-type", "breaking-for-readers"),
    (", zip: STRING", "", "drop-column", "destructive"),
]  # fmt: skip


def test_each_change_has_its_rule_and_class(project):
    # With every feature on already, no change raises a version.
    features = {
        "iceberg": "'format-version' = '3'",
        "delta": """'delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true',
            'delta.feature.allowColumnDefaults' = 'supported'""",
    }
    for i, (old, new, *_) in enumerate(EDITS):
        assert old in USERS
        text = USERS + f"ALTER TABLE shop.users SET TBLPROPERTIES ({features[project.format]})"
        project.write(text.replace("users", f"t{i}"), f"old/{i}.sql")
        project.write(text.replace(old, new).replace("users", f"t{i}"), f"new/{i}.sql")
    # The last change of a table is its own; a required column is added first.
    found = {c["file"]: (c["rule"], c["class"]) for c in project.report("diff", "old", "new")}
    assert found == {f"new/{i}.sql": edit[2:] for i, edit in enumerate(EDITS)}
    assert not (project.root / "sandur-warehouse").exists()


def test_the_manual_lists_every_rule():
    root = Path(__file__).parents[2]
    source = (root / "src/contract/rules.h").read_text()
    manual = (root / "docs/contracts.md").read_text()
    codes = re.findall(r'"([a-z-]+)"', source)
    assert len(codes) > 20
    assert [code for code in codes if f"`{code}`" not in manual] == []


def test_spelling_is_no_change(live):
    live.write(
        "create table if not exists SPARK_CATALOG.Shop.`users` (ID integer not null, "
        'name varchar(10) comment "Их имя", age int, address struct<city string, ZIP string>);'
        "alter table shop.users add constraint ADULT check ((`AGE`>=18 /* years */))"
    )
    assert live.rules("plan", "contracts", status=0) == []


def test_safe_changes_are_one_commit(live):
    live.write(
        USERS.replace("age INT", "email STRING, age INT NOT NULL CHECK (age < 150)").replace(
            "(10)", "(20)"
        )
    )
    commits = live.commits()
    live.run("apply", "contracts")
    assert live.commits() == commits + 1
    assert live.sql("SELECT name, email FROM shop.users") == [{"name": "Ada", "email": None}]
    live.run("plan", "contracts")


def test_a_printed_plan_is_a_script(live):
    live.write(USERS.replace("age", "years").replace("years INT", "years BIGINT RENAMED FROM age"))
    live.sql(live.run("plan", "contracts", status=3).stdout)
    live.run("plan", "contracts")
    assert live.sql("SELECT years FROM shop.users") == [{"years": 36}]


def test_rows_that_break_a_new_rule_stop_the_whole_change(live):
    before = live.files()
    for old, new, code in [
        ("zip: STRING", "zip: STRING NOT NULL", "NOT_NULL_CONSTRAINT_VIOLATION"),
        ("age INT", "age INT CHECK (age < 30)", "CHECK_CONSTRAINT_VIOLATION"),
    ]:
        live.write(USERS.replace(old, new).replace("(10)", "(20)"))
        errors = live.run("apply", "contracts", status=1).stderr
        assert f"[{code}]" in errors
        assert "Ada" in errors
        assert live.files() == before


def test_breaking_and_destructive_changes_each_need_their_flag(live):
    live.write(USERS.replace("id INT NOT NULL", "id INT").replace(", zip: STRING", ""))
    live.write("CREATE TABLE a (id INT) USING $format", "contracts/a.sql")
    before = live.files()
    for given, missing in (ALLOW_ALL, ALLOW_ALL[::-1]):
        assert f"need {missing}." in live.run("apply", "contracts", given, status=3).stderr
    assert live.files() == before
    live.run("apply", "contracts", *ALLOW_ALL)
    assert live.sql("SELECT address FROM shop.users") == [{"address": {"city": "London"}}]


def test_raising_a_version_is_breaking(live):
    live.write(USERS.replace("age INT", "age INT DEFAULT 18"))
    raised = {"iceberg": "raise-reader-version", "delta": "raise-writer-version"}[live.format]
    assert raised in live.rules("apply", "contracts")
    live.run("apply", "contracts", "--allow-breaking")
    live.run("plan", "contracts")


def test_only_features_that_readers_need_break_them(cli, tmp_path):
    project = Project(cli, tmp_path, "delta")
    text = "CREATE TABLE t (at TIMESTAMP_NTZ) USING delta"
    project.write(text, "old.sql")
    for flag, rule in (("ChangeDataFeed", "writer"), ("DeletionVectors", "reader")):
        project.write(f"{text} TBLPROPERTIES ('delta.enable{flag}' = 'true')", "new.sql")
        assert project.rules("diff", "old.sql", "new.sql")[1:] == [f"raise-{rule}-version"]


def test_a_new_struct_with_a_required_field(live):
    live.write(USERS.replace("age INT,", "age INT, s STRUCT<a: INT NOT NULL>,"))
    rule = {"iceberg": "add-column", "delta": "require-new-column"}[live.format]
    assert live.rules("plan", "contracts") == [rule]


def test_a_rename_is_declared_and_never_guessed(live):
    renamed = USERS.replace("name VARCHAR(10)", "full_name VARCHAR(10)")
    live.write(renamed)
    assert {"add-column", "drop-column"} <= set(live.rules("plan", "contracts"))
    live.write(renamed.replace("VARCHAR(10)", "VARCHAR(10) RENAMED FROM nmae"))
    assert "no `nmae` to rename" in live.run("plan", "contracts", status=3).stdout
    live.write(renamed.replace("VARCHAR(10)", "VARCHAR(10) RENAMED FROM name"))
    live.run("apply", "contracts", "--allow-breaking")
    assert live.sql("SELECT full_name FROM shop.users") == [{"full_name": "Ada"}]
    live.run("plan", "contracts")
    live.run("apply", "contracts", "--warehouse", "empty")

    live.sql("ALTER TABLE shop.users ADD COLUMN name STRING")
    assert "the table has both" in live.run("plan", "contracts", status=1).stderr


def test_alters_in_a_contract_count(live):
    live.write(
        USERS + "ALTER TABLE shop.users RENAME COLUMN name TO nick;\n"
        "ALTER TABLE shop.users ADD COLUMN name STRING;"
    )
    [rename] = [c for c in live.report("plan", "contracts") if c["rule"] == "rename-column"]
    assert rename["line"] == 9
    live.run("apply", "contracts", "--allow-breaking")
    assert live.sql("SELECT nick, name FROM shop.users") == [{"nick": "Ada", "name": None}]
    live.run("plan", "contracts")


def test_what_a_file_does_not_mention_is_left_alone(live):
    live.sql(
        "ALTER TABLE shop.users SET TBLPROPERTIES ('team' = 'a');"
        "ALTER TABLE shop.users ALTER COLUMN age SET METADATA ('pii' = 'yes')"
    )
    live.run("plan", "contracts")
    live.write(
        USERS + "ALTER TABLE shop.users UNSET TBLPROPERTIES ('team');"
        "ALTER TABLE shop.users ALTER COLUMN age UNSET METADATA ('pii')"
    )
    assert live.rules("apply", "contracts", status=0) == ["change-property", "change-metadata"]
    assert not re.search("team|pii", live.run("export", "shop.users").stdout)


@pytest.mark.parametrize("change", ["type", "format"])
def test_what_cannot_be_done_in_place_comes_with_a_migration(live, change):
    live.sql(
        "UPDATE shop.users SET address.zip = '007';"
        "ALTER TABLE shop.users SET TBLPROPERTIES ('team' = 'a');"
        "ALTER TABLE shop.users ALTER COLUMN age SET METADATA ('pii' = 'yes')"
    )
    other = {"iceberg": "delta", "delta": "iceberg"}[live.format]
    edit = {"type": ("zip: STRING", "zip: BIGINT"), "format": ("$format", other)}[change]
    live.write(USERS.replace(*edit))
    assert "Not possible in place" in live.run("apply", "contracts", *ALLOW_ALL, status=3).stdout
    [finding] = live.report("plan", "contracts")
    assert finding["rule"] == f"change-{change}"
    live.sql(";".join(finding["migration"]))
    kept = re.findall("pii|team", live.run("export", "shop.users").stdout)
    assert kept == {"type": ["pii", "team"], "format": ["pii"]}[change]
    live.run("plan", "contracts")
    assert live.sql("SELECT address.zip FROM shop.users") == [
        {"zip": 7 if change == "type" else "007"}
    ]


def test_the_highest_version_of_a_file_counts(project):
    for version in (1, 2, 10):
        text = f"CREATE TABLE users (v{version} INT) USING $format"
        project.write(text, f"contracts/people/users_v{version}.sql")
    project.write("not SQL", "contracts/README.md")
    [change] = project.report("plan", "contracts")
    assert change["file"] == "contracts/people/users_v10.sql"
    project.write("CREATE TABLE default.USERS (id INT)", "contracts/copy.sql")
    errors = project.run("plan", "contracts", status=1).stderr
    assert re.search(r"\[INVALID_CONTRACT\].*copy\.sql.*both define", errors)


def test_diff_finds_only_breaking_changes(project):
    project.write(USERS, "old/users.sql")
    project.write(USERS.replace("(10)", "(20)"), "new/users.sql")
    assert project.rules("diff", "old/users.sql", "new/users.sql", status=0) == ["widen-type"]
    assert project.rules("diff", "new", "old") == ["change-type"]
    project.write("CREATE TABLE gone (id INT)", "old/gone.sql")
    assert project.rules("diff", "old", "new") == ["widen-type", "drop-table"]


def test_what_only_other_engines_make_can_be_compared(cli, tmp_path):
    project = Project(cli, tmp_path, "delta")
    tuned = USERS.replace(";", " TBLPROPERTIES ('delta.tuneFileSizesForRewrites' = 'true');")
    timed = "CREATE TABLE t (at TIME DEFAULT TIME '08:30:00') USING iceberg"
    for folder, edits in (("old", ("", "")), ("new", ("(10)", "(20)"))):
        project.write(tuned.replace(*edits), f"{folder}/users.sql")
        project.write(timed, f"{folder}/t.sql")
    assert project.rules("diff", "old", "new", status=0) == ["widen-type"]
    project.write("id,age\n1,20\n", "a.csv")
    project.run("check", "new/users.sql", "--data", "a.csv")


def test_diff_against_git_annotates_the_line(project):
    project.write(USERS, "contracts/users_v1.sql")
    project.git("init", "--quiet")
    project.git("add", ".")
    project.git("commit", "--quiet", "--message", "First contract")
    project.run("diff", "contracts", "--against", "HEAD")
    edited = USERS.replace("id INT NOT NULL", "id INT").replace("(10)", "(20)")
    project.write(edited, "contracts/users_v2.sql")
    done = project.run("diff", "contracts", "--against", "HEAD", "--format", "github", status=3)
    assert [line.split("::")[1] for line in done.stdout.splitlines()] == [
        "error file=contracts/users_v2.sql,line=3,title=drop-not-null (breaking-for-readers)",
        "notice file=contracts/users_v2.sql,line=4,title=widen-type (safe)",
    ]
    assert "`nope`" in project.run("diff", "contracts", "--against", "nope", status=1).stderr


def test_history_follows_columns(live):
    live.write(USERS.replace("zip: STRING", "code: STRING RENAMED FROM zip"))
    live.run("apply", "contracts", "--allow-breaking")
    live.sql(f"{INSERT}; ALTER TABLE shop.users DROP COLUMN name")
    history = live.report("history", "shop.users", status=0)
    assert [(change["rule"], change["column"]) for change in history] == [
        ("create-table", None),
        ("rename-column", "address.code"),
        ("drop-column", "name"),
    ]
    versions = {"iceberg": [0, 1, 2], "delta": [0, 2, 4]}[live.format]
    assert [change["version"] for change in history] == versions
    times = [change["timestamp"] for change in history]
    assert all(times)
    assert times == sorted(times)


def test_check_reports_every_rule_with_counts_and_samples(project):
    project.write(USERS)
    project.write(
        "ID;Name;age;nick\n1;Ada;36;\n;Bob;17;\nx;Bartholomew;20;\n4;Cy;3;\n5;Di;old;\n", "a.csv"
    )
    report = project.report("check", "contracts/users.sql", "--data", "a.csv")
    assert [(v["rule"], v["column"], v["rows"], v["line"]) for v in report] == [
        ("unknown-column", "nick", 5, 2),
        ("wrong-type", "id", 1, 3),
        ("wrong-type", "age", 1, 5),
        ("null-value", "id", 1, 3),
        ("too-long", "name", 1, 4),
        ("failed-constraint", None, 2, 7),
    ]
    assert "line 4: 'x'" in report[1]["samples"][0]
    assert ["Bob" in report[5]["samples"][0], "Cy" in report[5]["samples"][1]] == [True, True]

    project.write('{"age": 20, "address": {"city": 1}}\n{"age": "x"}', "a.jsonl")
    assert project.rules("check", "contracts/users.sql", "--data", "a.jsonl") == [
        "missing-column",
        "wrong-type",
    ]
    project.write("id,age\n1,20\n", "a.dat")
    project.run("check", "contracts/users.sql", "--data", "a.dat", "--data-format", "csv")
    assert not (project.root / "sandur-warehouse").exists()


def test_check_reads_tables_and_parquet(live):
    live.cli("--format", "parquet", "--output", "a.parquet", "-e", "SELECT * FROM shop.users")
    strict = USERS.replace("zip: STRING", "zip: STRING NOT NULL").replace(
        "name VARCHAR(10)", "name INT"
    )
    live.write(strict, "strict.sql")
    for data in ("shop.users", "a.parquet", "sandur-warehouse/shop/users"):
        live.run("check", "contracts/users.sql", "--data", data)
        report = live.report("check", "strict.sql", "--data", data)
        assert [(v["rule"], v["column"]) for v in report] == [
            ("wrong-type", "name"),
            ("null-value", "address.zip"),
        ]


def test_check_counts_values_that_a_narrower_type_cannot_hold(project):
    rows = "SELECT id * 100000 AS n, array(id * 30000) AS a, id AS y FROM range(71590)"
    project.cli("--format", "parquet", "--output", "a.parquet", "-e", rows)
    project.write("CREATE TABLE t (n INT NOT NULL, a ARRAY<INT>, y TINYINT) USING $format")
    report = project.report("check", "contracts", "--data", "a.parquet")
    assert sorted((v["rule"], v["column"], v["rows"]) for v in report) == [
        ("wrong-type", "a", 71590 - 71583),
        ("wrong-type", "n", 71590 - 21475),
        ("wrong-type", "y", 71590 - 128),
    ]


def test_check_knows_generated_and_identity_columns(cli, tmp_path):
    project = Project(cli, tmp_path, "delta")
    project.write(
        "CREATE TABLE t (key BIGINT GENERATED ALWAYS AS IDENTITY CHECK (key > 0), n INT, "
        "twice INT GENERATED ALWAYS AS (n * 2)) USING delta"
    )
    project.write("n\n1\n", "plain.csv")
    project.write("key,n,twice\n1,1,2\n2,1,3\n", "full.csv")
    project.run("check", "contracts", "--data", "plain.csv")
    assert project.rules("check", "contracts", "--data", "full.csv") == ["wrong-generated-value"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_contracts_saved_on_windows(live, encoding):
    text = USERS.replace("$format", live.format).replace("\n", "\r\n")
    (live.root / "contracts/users.sql").write_bytes(text.encode(encoding))
    live.run("plan", "contracts")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CREATE TABLE t (\n  id INT,\n  a INTT\n)", "3 |   a INTT"),
        ("CREATE TABLE t (id INT);\nINSERT INTO t VALUES (1)", "2 | INSERT"),
        ("CREATE TABLE t (id INT);\nALTER TABLE u ADD COLUMN a INT", "another table"),
        ("CREATE TABLE t AS SELECT 1 AS id", "[INVALID_CONTRACT]"),
        ("-- nothing", "no statement"),
        ("CREATE TABLE t (a INT RENAMED FROM b, b INT RENAMED FROM a)", "trade names"),
        ("CREATE TABLE t (a INT CHECK (b > 0))", "`b`"),
        ("CREATE TABLE t (a INT, b INT GENERATED ALWAYS AS (c)) USING delta", "`c`"),
        ("CREATE TABLE ${env}.t (a INT)", "[UNDEFINED_VARIABLE]"),
    ],
)
def test_a_bad_contract_is_named(cli, tmp_path, text, expected):
    (tmp_path / "bad.sql").write_text(text)
    errors = cli("contract", "plan", "bad.sql", status=1).stderr
    assert "bad.sql" in errors
    assert expected in errors


def test_bad_usage(cli):
    for arguments in (
        [],
        ["diff", "a"],
        ["diff", "a", "b", "--against", "HEAD"],
        ["check", "a"],
        ["plan", "a", "--format", "csv"],
    ):
        cli("contract", *arguments, status=2)
    assert "[PATH_NOT_FOUND]" in cli("contract", "plan", "nowhere", status=1).stderr
    assert "[TABLE_OR_VIEW_NOT_FOUND]" in cli("contract", "export", "t", status=1).stderr
