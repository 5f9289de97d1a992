"""One warehouse and one Spark for the whole run."""

import pytest

from tools.harness.cli import Sandur
from tools.harness.spark import SANDUR_CONF, TINY_DATA, Spark

# Spark compares each version's checksum file with the log, and fails where they differ.
VERIFY_CHECKSUMS = {
    "spark.databricks.delta.checksum.mismatch.fatal": "true",
}


@pytest.fixture(scope="session")
def warehouse(tmp_path_factory):
    return tmp_path_factory.mktemp("warehouse")


@pytest.fixture(scope="session")
def sandur(warehouse):
    return Sandur(warehouse, SANDUR_CONF)


@pytest.fixture(scope="session")
def spark(warehouse):
    engine = Spark(warehouse, TINY_DATA | VERIFY_CHECKSUMS)
    yield engine
    engine.close()
