"""Tables whose metadata lists very many files, written with PyIceberg and delta-rs.

Each file has the next ids. Only the few that a benchmark looks into exist.
"""

import itertools
import json
import os
import random
import shutil
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable
from pyiceberg import manifest, types
from pyiceberg.conversions import to_bytes
from pyiceberg.io.pyarrow import PyArrowFileIO, schema_to_pyarrow
from pyiceberg.partitioning import UNPARTITIONED_PARTITION_SPEC
from pyiceberg.schema import Schema
from pyiceberg.table.metadata import new_table_metadata
from pyiceberg.table.refs import SnapshotRefType
from pyiceberg.table.snapshots import Operation, Snapshot, Summary
from pyiceberg.table.sorting import UNSORTED_SORT_ORDER
from pyiceberg.table.update import AddSnapshotUpdate, SetSnapshotRefUpdate, update_table_metadata
from pyiceberg.typedef import Record

ROWS_PER_FILE = 100
REAL_FILES = 32
FILES_PER_MANIFEST = 5_000
# About as many as Spark puts in one block of a manifest.
ENTRIES_PER_BLOCK = 200
SNAPSHOT_ID = 1_000_003
SCHEMA = Schema(
    types.NestedField(1, "id", types.LongType()),
    types.NestedField(2, "day", types.DateType()),
    types.NestedField(3, "customer", types.IntegerType()),
    types.NestedField(4, "quantity", types.IntegerType()),
    types.NestedField(5, "amount", types.DoubleType()),
    types.NestedField(6, "reference", types.StringType()),
)


def row(key: int) -> dict[str, Any]:
    """Within a file, no column falls as the id rises."""
    file, place = divmod(key, ROWS_PER_FILE)
    scattered = file * 2_654_435_761 % 2**32
    return {
        "id": key,
        "day": date(2020, 1, 1) + timedelta(file // 100),
        "customer": scattered % 1_000_000 + place,
        "quantity": scattered % 7 + place,
        "amount": scattered % 100_000 / 4 + place,
        "reference": f"R-{scattered:08x}-{place:03}",
    }


@dataclass(frozen=True)
class File:
    name: str
    size: int
    lower: dict[str, Any]
    upper: dict[str, Any]


@dataclass(frozen=True)
class ManyFiles:
    folder: Path
    count: int

    def location(self, table_format: str) -> Path:
        return self.folder / table_format

    def keys(self) -> list[int]:
        """One from each file that exists, in no order."""
        files = random.Random(1).sample(range(self.count), min(REAL_FILES, self.count))
        return [file * ROWS_PER_FILE + file % ROWS_PER_FILE for file in files]

    def _write_files(self, location: Path) -> Iterator[File]:
        real = {key // ROWS_PER_FILE for key in self.keys()}
        rng = random.Random(2)
        for number in range(self.count):
            ids = range(number * ROWS_PER_FILE, (number + 1) * ROWS_PER_FILE)
            path = f"part-00000-{uuid.UUID(int=rng.getrandbits(128))}.parquet"
            size = rng.randrange(4_000, 5_000)
            if number in real:
                rows = pa.Table.from_pylist(list(map(row, ids)), schema_to_pyarrow(SCHEMA))
                pq.write_table(rows, location / path)
                size = (location / path).stat().st_size
            yield File(path, size, row(ids[0]), row(ids[-1]))

    def write_delta(self) -> None:
        location = self.location("delta")
        DeltaTable.create(location, schema_to_pyarrow(SCHEMA, include_field_ids=False))
        with (location / "_delta_log" / f"{1:020}.json").open("w") as commit:
            print(json.dumps({"commitInfo": {"operation": "WRITE", "timestamp": 0}}), file=commit)
            for file in self._write_files(location):
                print(json.dumps({"add": add_action(file)}), file=commit)
        DeltaTable(location).create_checkpoint()

    def write_iceberg(self) -> None:
        location = self.location("iceberg")
        folder = location / "metadata"
        folder.mkdir(parents=True)
        groups = itertools.batched(self._write_files(location), FILES_PER_MANIFEST)
        manifests = [write_manifest(location, files) for files in groups]
        listing = PyArrowFileIO().new_output(str(folder / f"snap-{uuid.uuid4()}.avro"))
        with manifest.write_manifest_list(2, listing, SNAPSHOT_ID, None, 1, "deflate") as writer:
            writer.add_manifests(manifests)
        empty = new_table_metadata(
            SCHEMA, UNPARTITIONED_PARTITION_SPEC, UNSORTED_SORT_ORDER, str(location)
        )
        snapshot = Snapshot(
            snapshot_id=SNAPSHOT_ID,
            sequence_number=1,
            manifest_list=listing.location,
            summary=Summary(Operation.APPEND),
            schema_id=0,
        )
        main = SetSnapshotRefUpdate(
            ref_name="main", type=SnapshotRefType.BRANCH, snapshot_id=SNAPSHOT_ID
        )
        metadata = update_table_metadata(empty, (AddSnapshotUpdate(snapshot=snapshot), main))
        (folder / "v1.metadata.json").write_text(metadata.model_dump_json())
        (folder / "version-hint.text").write_text("1")


def add_action(file: File) -> dict[str, Any]:
    stats = {
        "numRecords": ROWS_PER_FILE,
        "minValues": file.lower,
        "maxValues": file.upper,
        "nullCount": dict.fromkeys(file.lower, 0),
    }
    return {
        "path": file.name,
        "partitionValues": {},
        "size": file.size,
        "modificationTime": 1_700_000_000_000,
        "dataChange": True,
        "stats": json.dumps(stats, default=str, separators=(",", ":")),
    }


def manifest_entry(location: Path, file: File) -> manifest.ManifestEntry:
    def bounds(values: dict[str, Any]) -> dict[int, bytes]:
        return {f.field_id: to_bytes(f.field_type, values[f.name]) for f in SCHEMA.fields}

    ids = [field.field_id for field in SCHEMA.fields]
    data_file = manifest.DataFile.from_args(
        content=manifest.DataFileContent.DATA,
        file_path=str(location / file.name),
        file_format=manifest.FileFormat.PARQUET,
        partition=Record(),
        record_count=ROWS_PER_FILE,
        file_size_in_bytes=file.size,
        column_sizes={field_id: file.size // (4 + field_id) for field_id in ids},
        value_counts=dict.fromkeys(ids, ROWS_PER_FILE),
        null_value_counts=dict.fromkeys(ids, 0),
        nan_value_counts={SCHEMA.find_field("amount").field_id: 0},
        lower_bounds=bounds(file.lower),
        upper_bounds=bounds(file.upper),
        split_offsets=[4],
    )
    return manifest.ManifestEntry.from_args(
        status=manifest.ManifestEntryStatus.ADDED, snapshot_id=SNAPSHOT_ID, data_file=data_file
    )


def write_manifest(location: Path, files: tuple[File, ...]) -> manifest.ManifestFile:
    """By itself, PyIceberg would compress each entry alone, which slows every reader."""
    path = location / "metadata" / f"{uuid.uuid4()}-m0.avro"
    output = PyArrowFileIO().new_output(str(path))
    spec = UNPARTITIONED_PARTITION_SPEC
    with manifest.write_manifest(
        2, spec, SCHEMA, output, SNAPSHOT_ID, "deflate"
    ).new_writer() as avro:
        for block in itertools.batched(files, ENTRIES_PER_BLOCK):
            avro.write_block([manifest_entry(location, file) for file in block])
    return manifest.ManifestFile.from_args(
        manifest_path=str(path),
        manifest_length=path.stat().st_size,
        partition_spec_id=0,
        content=manifest.ManifestContent.DATA,
        sequence_number=1,
        min_sequence_number=1,
        added_snapshot_id=SNAPSHOT_ID,
        added_files_count=len(files),
        existing_files_count=0,
        deleted_files_count=0,
        added_rows_count=len(files) * ROWS_PER_FILE,
        existing_rows_count=0,
        deleted_rows_count=0,
        partitions=[],
    )


def many_files(count: int) -> ManyFiles:
    """Kept between runs. Iceberg records where its files are, so they are written in place."""
    tables = ManyFiles(Path(os.environ["SANDUR_CACHE"], "data", f"many-files-{count}"), count)
    if not (complete := tables.folder / "complete").exists():
        shutil.rmtree(tables.folder, ignore_errors=True)
        tables.write_iceberg()
        tables.write_delta()
        complete.touch()
    return tables
