"""Real Spark, in local mode, with Iceberg and Delta."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa
from pyspark.sql import SparkSession

# Spark's `spark_catalog` has to be Delta's, so Sandur's catalog.db goes by this name there. Sandur
# must be given SANDUR_CONF to file its tables under the same name.
ICEBERG_CATALOG = "ice"
SANDUR_CONF = {"sandur.catalog.name": ICEBERG_CATALOG}

# With a few rows, the time goes to starting tasks and to compiling code that runs once.
TINY_DATA = {
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms1g "
    "-XX:ReservedCodeCacheSize=256m -Djdk.lang.Process.launchMechanism=VFORK",
    "spark.sql.codegen.cache.maxEntries": "2000",
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.default.parallelism": "1",
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.maxPlanStringLength": "100",
    "spark.sql.ui.explainMode": "simple",
}


def class_path() -> str:
    folder = Path(os.environ["SANDUR_CACHE"], "jars")
    artifacts = [line.split(":") for line in (folder / "jars.txt").read_text().split()]
    return ":".join(str(folder / f"{name}-{version}.jar") for _, name, version in artifacts)


class Spark:
    """A process can hold only one."""

    def __init__(self, warehouse: Path, conf: Mapping[str, str], cores: int = 2) -> None:
        os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable, TZ="UTC")
        warehouse.mkdir(parents=True, exist_ok=True)
        catalog = f"spark.sql.catalog.{ICEBERG_CATALOG}"
        settings = {
            "spark.master": f"local[{cores}]",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.extraClassPath": class_path(),
            "spark.driver.memory": "4g",
            "spark.log.level": "ERROR",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.warehouse.dir": str(warehouse / "spark"),
            "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension,"
            "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
            "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
            catalog: "org.apache.iceberg.spark.SparkCatalog",
            f"{catalog}.type": "jdbc",
            f"{catalog}.uri": f"jdbc:sqlite:{warehouse}/catalog.db",
            f"{catalog}.warehouse": str(warehouse),
            # Another engine commits to the same tables.
            f"{catalog}.cache-enabled": "false",
            **conf,
        }
        self.session = SparkSession.builder.config(map=settings).getOrCreate()

    def execute(self, statement: str) -> None:
        self.session.sql(statement)

    def arrow(self, query: str) -> pa.Table:
        return self.session.sql(query).toArrow()

    def close(self) -> None:
        self.session.stop()
