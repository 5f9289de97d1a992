"""A generated query gives Spark's names, types and rows, or an error.

Spark reads views of literal rows. Sandur reads, in turn, the same views and the same rows in Iceberg
and in Delta tables, where it prunes. $SANDUR_SEEDS, such as 1000-5000, chooses other queries.
"""

import json
import os
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException, PySparkException
from random_queries import ROW_COUNTS, Query, table_statements, view_query

from tools.harness.cli import Sandur, SandurError, Shell

FIRST, END = map(int, os.environ.get("SANDUR_SEEDS", "0-240").split("-"))
# In a subquery that is correlated through a cast, its LIMIT spans all the outer rows.
SPARK_IS_WRONG = {78, 909}
STORES = ["views", "iceberg", "delta"]
ROW_TEXT = "CAST(struct(*) AS STRING)"
# Compiling code for a dozen rows takes longer than interpreting it.
QUICK = {
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
}
# 0.0 and -0.0 are equal, and these may give either.
PICKS_A_ZERO = re.compile(r"ORDER BY|min\(|max\(|percentile|INTERSECT|EXCEPT|round\(|(sum|avg)\(")


class Ours:
    """One process for as long as no statement fails."""

    def __init__(self, folder, store):
        self.sandur = Sandur(folder / store)
        self.views = list(ROW_COUNTS) if store == "views" else []
        self.shell = None
        if not self.views:
            script = (line for name in ROW_COUNTS for line in table_statements(name, store))
            self.sandur.execute(";\n".join(script))

    def records(self, query):
        if self.shell is None:
            self.shell = Shell(self.sandur, "jsonl")
            for name in self.views:
                self.shell.execute(f"CREATE TEMPORARY VIEW {name} AS {view_query(name)}")
        return [json.loads(line) for line in self.shell.execute(query).output.splitlines()]

    def answer(self, query):
        try:
            columns = self.records(f"DESCRIBE QUERY {query}")
            rows = self.records(f"SELECT {ROW_TEXT} AS text FROM ({query})")
        except SandurError as error:
            self.close()
            return {"failed": str(error)}
        fields = ",".join(f"{column['col_name']}:{column['data_type']}" for column in columns)
        return {"columns": f"struct<{fields}>", "rows": [row["text"] for row in rows]}

    def close(self):
        if self.shell:
            self.shell.close()
        self.shell = None


def sparks_answers(spark, queries):
    session = spark.session.newSession()
    for key, value in QUICK.items():
        session.conf.set(key, value)
    for name in ROW_COUNTS:
        # A view made in SQL would be parsed again at each use.
        session.sql(view_query(name)).createTempView(name)

    def answer(query):
        try:
            frame = session.sql(query)
            rows = frame.selectExpr(f"'<' || {ROW_TEXT} || '>'")._jdf.collectAsList().toString()
        except (PySparkException, Py4JJavaError) as error:
            # What has no class in Python is a fault of Spark's own.
            invalid = isinstance(error, AnalysisException | Py4JJavaError)
            return {"invalid" if invalid else "failed": str(error)[:300]}
        return {
            "columns": frame._jdf.schema().catalogString(),
            "rows": re.findall("<(.*?)>]", rows),
        }

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(answer, queries))


def comparable(answer, query, ordered):
    def number(found):
        value = float(found[0])
        return f"{value + 0.0 if PICKS_A_ZERO.search(query) else value:.9g}"

    # The last digits of a sum of quotients depend on the order of adding.
    inexact = re.search("double|float", answer["columns"])
    rows = [
        re.sub(r"-?\d+\.\d+(E-?\d+)?", number, row) if inexact else row for row in answer["rows"]
    ]
    return answer["columns"], rows if ordered else sorted(rows)


def verdict(ours, sparks, query, ordered):
    if "invalid" in sparks:
        return "invalid in Spark"
    if "failed" in ours:
        return "failed in both" if "failed" in sparks else "refused"
    if "failed" in sparks:
        return "wrong"
    same = comparable(ours, query, ordered) == comparable(sparks, query, ordered)
    return "same" if same else "wrong"


def test_queries(spark, tmp_path):
    seeds = range(FIRST, END)
    expected = sparks_answers(spark, [Query(seed, for_spark=True).text for seed in seeds])
    engines = [Ours(tmp_path, store) for store in STORES]
    verdicts, wrong = Counter(), []
    for seed, sparks in zip(seeds, expected, strict=True):
        query = Query(seed)
        ours = engines[seed % len(engines)].answer(query.text)
        found = verdict(ours, sparks, query.text, query.ordered)
        verdicts[found] += 1
        if found == "wrong" and seed not in SPARK_IS_WRONG:
            wrong.append(f"{seed}: {query.text}\n Sandur: {ours}\n Spark:  {sparks}")
    for engine in engines:
        engine.close()
    print(dict(verdicts))
    assert not wrong, "\n".join(wrong)
    # Refusing is allowed, but must not be how the test passes.
    assert verdicts["same"] > 0.9 * len(seeds)
    assert verdicts["refused"] < 0.02 * len(seeds)
