import resource
import subprocess

PARTITIONS = 1000
OPEN_FILES = 64


def test_far_more_partitions_than_open_files(sandur, table_format):
    script = f"""
        CREATE TABLE t USING {table_format} PARTITIONED BY (p) AS
          SELECT id, id % {PARTITIONS} AS p, 0 AS n FROM range({3 * PARTITIONS});
        MERGE INTO t USING range({PARTITIONS}) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET n = 1;
    """
    subprocess.run(
        [*sandur.command, "-e", script],
        check=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES, OPEN_FILES)),
    )
    assert sandur.records("SELECT count(*) c, count(DISTINCT _file) f, sum(n) n FROM t") == [
        {"c": 3 * PARTITIONS, "f": PARTITIONS, "n": PARTITIONS}
    ]
