"""Generates the 18 columns of TPC-DS `customer`, the same on every run."""

import hashlib
import itertools
import os
import random
import string
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

CHUNK_ROWS = 250_000
NULL_SHARE = 0.035
HEX_AS_LETTERS = str.maketrans("0123456789abcdef", "ABCDEFGHIJKLMNOP")
SALUTATIONS = ["Mr.", "Mrs.", "Ms.", "Miss", "Dr.", "Sir"]
SYLLABLES = [a + b + c for a in "bdfghjklmnprstvw" for b in "aeiou" for c in ["", "n", "r", "l"]]


def words(seed: int, count: int, most_syllables: int) -> list[str]:
    rng = random.Random(seed)
    lengths = (rng.randint(2, most_syllables) for _ in range(count))
    return ["".join(rng.choices(SYLLABLES, k=length)).title() for length in lengths]


FIRST_NAMES = words(1, 5_000, 3)
LAST_NAMES = words(2, 5_000, 4)
COUNTRIES = [word.upper() for word in words(3, 211, 5)]
TRIPLES = ["".join(letters) for letters in itertools.product(string.ascii_letters, repeat=3)]


def business_key(key: int) -> str:
    """As in TPC-DS: the key's hexadecimal digits, lowest first, spelled with A to P."""
    return "A" * 8 + f"{key:08x}"[::-1].translate(HEX_AS_LETTERS)


class Chunk:
    """Random columns for the customers `keys`."""

    def __init__(self, keys: range) -> None:
        self._keys = keys
        self._seeds = itertools.count(keys.start * 1_000)

    def _uniform(self) -> pa.Array:
        return pc.random(len(self._keys), initializer=next(self._seeds))

    def _integers(self, least: int, most: int, skew: int = 1) -> pa.Array:
        spread = pc.multiply(pc.power(self._uniform(), skew), most - least + 1)
        return pc.add(pc.floor(spread), least).cast(pa.int32())

    def _pick(self, values: Sequence[str], skew: int = 1) -> pa.Array:
        return pa.array(values).take(self._integers(0, len(values) - 1, skew))

    def table(self) -> pa.Table:
        first, last = self._pick(FIRST_NAMES, skew=3), self._pick(LAST_NAMES, skew=3)
        host = [self._pick(TRIPLES) for _ in range(3)]
        domain = self._pick([".com", ".org", ".edu"])
        first_sale = self._integers(2_448_998, 2_452_648)
        optional = {
            "c_current_cdemo_sk": self._integers(1, 1_920_800),
            "c_current_hdemo_sk": self._integers(1, 7_200),
            "c_current_addr_sk": self._integers(1, 1_000_000),
            "c_first_shipto_date_sk": pc.add(first_sale, 30).cast(pa.int32()),
            "c_first_sales_date_sk": first_sale,
            "c_salutation": self._pick(SALUTATIONS),
            "c_first_name": first,
            "c_last_name": last,
            "c_preferred_cust_flag": self._pick(["Y", "N"]),
            "c_birth_day": self._integers(1, 28),
            "c_birth_month": self._integers(1, 12),
            "c_birth_year": self._integers(1924, 1992),
            "c_birth_country": self._pick(COUNTRIES),
            "c_login": pa.nulls(len(self._keys), pa.string()),
            "c_email_address": pc.binary_join_element_wise(
                first, ".", last, "@", *host, domain, ""
            ),
            "c_last_review_date_sk": self._integers(2_452_283, 2_452_648),
        }
        columns = {
            "c_customer_sk": pa.array(self._keys, pa.int32()),
            "c_customer_id": pa.array(map(business_key, self._keys), pa.string()),
        }
        for name, values in optional.items():
            columns[name] = pc.if_else(pc.less(self._uniform(), NULL_SHARE), None, values)
        return pa.table(columns)


def customer_file(rows: int) -> Path:
    """A Parquet file of customers 1 to `rows`, made on first use."""
    version = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8]
    path = Path(os.environ["SANDUR_CACHE"], "data", f"customer-{rows}-{version}.parquet")
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        with pq.ParquetWriter(partial, Chunk(range(1, 2)).table().schema) as writer:
            for start in range(1, rows + 1, CHUNK_ROWS):
                writer.write_table(Chunk(range(start, min(start + CHUNK_ROWS, rows + 1))).table())
        partial.rename(path)
    return path


def column_definitions(path: Path) -> list[str]:
    """The file's columns as CREATE TABLE takes them."""
    return [
        f"{field.name} {'INT' if pa.types.is_integer(field.type) else 'STRING'}"
        for field in pq.read_schema(path)
    ]
