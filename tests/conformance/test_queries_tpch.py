"""The 22 queries derived from TPC-H give Spark's names, types and values on both formats."""

from functools import cache

import pytest

from tools.harness import tpch
from tools.harness.rows import assert_same_table

# The smallest round scale at which every query finds something.
SCALE = 0.02


def query(number):
    # No order is that large at this scale. 300 is the value with which the TPC validates answers.
    return tpch.query(number).replace("sum(l_quantity) > 313", "sum(l_quantity) > 300")


@pytest.fixture(scope="module")
def sparks_answer(spark):
    # A session of its own keeps these views from other tests.
    session = spark.session.newSession()
    for table, path in tpch.source_files(SCALE).items():
        session.read.parquet(str(path)).createTempView(table)
    return cache(lambda number: session.sql(query(number)).toArrow())


@pytest.fixture(scope="module", params=["iceberg", "delta"])
def namespace(request, sandur):
    name = f"tpch_{request.param}"
    tpch.load(sandur, name, request.param, SCALE)
    return name


@pytest.mark.parametrize("number", tpch.QUERIES)
def test_query(sandur, sparks_answer, namespace, number):
    expected = sparks_answer(number)
    assert expected.num_rows > 0
    assert all(column.null_count == 0 for column in expected.columns)
    actual = sandur.arrow(f"USE {namespace}; {query(number)}")
    # Query 11 leaves the order of equal values open.
    assert_same_table(actual, expected, ordered=number != 11)
    if number == 11:
        assert actual["value"].to_pylist() == expected["value"].to_pylist()
