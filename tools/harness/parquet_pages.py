"""Takes a Parquet file apart page by page, and checks what it says of itself against its rows."""

import io
import itertools
import struct
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

# A Thrift struct by field number, as in parquet.thrift.
Fields = dict[int, Any]
# A repetition level, a definition level, and a value or None.
Entry = tuple[int, int, Any]

CODECS = {1: "snappy", 2: "gzip", 4: "brotli", 6: "zstd", 7: "lz4_raw"}
NUMBERS = {"BOOLEAN": "<?", "INT32": "<i", "INT64": "<q", "FLOAT": "<f", "DOUBLE": "<d"}
DICTIONARY_PAGE, V2_PAGE = 2, 3
INDEXED = (2, 8)
# No writer shortens a bound to fewer bytes.
SHORTEST_CUT = 60


def varint(stream: io.BytesIO) -> int:
    number = shift = 0
    while True:
        byte = stream.read(1)[0]
        number |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return number


def thrift_value(stream: io.BytesIO, wire: int) -> Any:
    if wire in (1, 2, 3):
        return stream.read(1) == b"\x01"
    if wire in (4, 5, 6):
        number = varint(stream)
        return (number >> 1) ^ -(number & 1)
    if wire == 8:
        return stream.read(varint(stream))
    if wire == 9:
        size, element = divmod(stream.read(1)[0], 16)
        return [thrift_value(stream, element) for _ in range(size if size < 15 else varint(stream))]
    assert wire == 12
    fields: Fields = {}
    number = 0
    while header := stream.read(1)[0]:
        step, wire = divmod(header, 16)
        number = number + step if step else thrift_value(stream, 4)
        fields[number] = wire == 1 if wire in (1, 2) else thrift_value(stream, wire)
    return fields


def struct_at(stream: io.BytesIO, offset: int) -> Fields:
    stream.seek(offset)
    fields: Fields = thrift_value(stream, 12)
    return fields


@dataclass(frozen=True)
class Page:
    offset: int
    header: Fields
    header_size: int
    stored: bytes
    codec: int

    @property
    def details(self) -> Fields:
        found: Fields = self.header.get(5) or self.header.get(7) or self.header[8]
        return found

    @property
    def encoding(self) -> int:
        return int(self.details[4 if self.header[1] == V2_PAGE else 2])

    def contents(self) -> bytes:
        is_v2 = self.header[1] == V2_PAGE
        levels = self.details[5] + self.details[6] if is_v2 else 0
        size = self.header[2] - levels
        if size == 0:
            return self.stored[:levels]
        if self.codec == 0 or (is_v2 and not self.details.get(7, True)):
            return self.stored
        values = pa.decompress(self.stored[levels:], size, CODECS[self.codec], asbytes=True)
        return self.stored[:levels] + bytes(values)


@dataclass(frozen=True)
class Chunk:
    column: pq.ColumnSchema
    metadata: Fields
    dictionary: Page | None
    pages: list[Page]
    offset_index: Fields | None
    column_index: Fields | None

    @property
    def all_pages(self) -> list[Page]:
        return [self.dictionary, *self.pages] if self.dictionary else self.pages

    def value_of(self, plain: bytes) -> Any:
        if self.column.physical_type in NUMBERS:
            return struct.unpack(NUMBERS[self.column.physical_type], plain)[0]
        if self.column.physical_type == "BYTE_ARRAY":
            return plain
        return int.from_bytes(plain, signed=True)

    def dictionary_values(self) -> list[Any]:
        assert self.dictionary
        stream = io.BytesIO(self.dictionary.contents())
        number = NUMBERS.get(self.column.physical_type)
        width = struct.calcsize(number) if number else max(self.column.length, 0)
        values = [
            self.value_of(stream.read(width or int.from_bytes(stream.read(4), "little")))
            for _ in range(self.dictionary.details[1])
        ]
        assert stream.read() == b""
        return values


def row_groups(path: Path) -> list[list[Chunk]]:
    data = path.read_bytes()
    assert data[:4] == data[-4:] == b"PAR1"
    stream = io.BytesIO(data)
    footer = struct_at(stream, len(data) - 8 - int.from_bytes(data[-8:-4], "little"))
    schema = pq.ParquetFile(path).schema

    def chunk_of(column: int, stored: Fields) -> Chunk:
        metadata = stored[3]
        offset = metadata.get(11) or metadata[9]
        end = offset + metadata[7]
        pages = []
        while offset < end:
            header = struct_at(stream, offset)
            size = stream.tell() - offset
            pages.append(Page(offset, header, size, stream.read(header[3]), metadata[4]))
            offset = stream.tell()
        assert offset == end
        dictionary = pages.pop(0) if pages[0].header[1] == DICTIONARY_PAGE else None
        offsets, bounds = (struct_at(stream, stored[i]) if i in stored else None for i in (4, 6))
        return Chunk(schema.column(column), metadata, dictionary, pages, offsets, bounds)

    return [list(itertools.starmap(chunk_of, enumerate(group[1]))) for group in footer[4]]


def every_byte(path: Path) -> bytes:
    """The file as stored, and its pages decompressed."""
    pages = (page for group in row_groups(path) for chunk in group for page in chunk.all_pages)
    return b"".join([path.read_bytes(), *(page.contents() for page in pages)])


def leaves(field: pa.Field, entries: list[Entry], depth: int = 0) -> Iterator[list[Entry]]:
    """The entries of each leaf below a field, from those that lead to it."""
    kind = field.type
    entries = [(r, d + (field.nullable and v is not None), v) for r, d, v in entries]
    if pa.types.is_struct(kind):
        for child in kind:
            yield from leaves(child, [(r, d, v and v[child.name]) for r, d, v in entries], depth)
    elif pa.types.is_list(kind) or pa.types.is_map(kind):
        is_map = pa.types.is_map(kind)
        for at, child in enumerate(
            [kind.key_field, kind.item_field] if is_map else [kind.field(0)]
        ):
            inner: list[Entry] = []
            for r, d, items in entries:
                inner += [
                    (depth + 1 if i else r, d + 1, item[at] if is_map else item)
                    for i, item in enumerate(items or [])
                ] or [(r, d, None)]
            yield from leaves(child, inner, depth + 1)
    else:
        yield [(r, d, as_stored(v)) for r, d, v in entries]


def as_stored(value: Any) -> Any:
    if isinstance(value, Decimal):
        sign, digits, _ = value.as_tuple()
        return int(Decimal((sign, digits, 0)))
    return value.encode() if isinstance(value, str) else value


def values_of(entries: list[Entry]) -> list[Any]:
    return [value for _, _, value in entries if value is not None]


def check_bounds(chunk: Chunk, lower: bytes, upper: bytes, entries: list[Entry]) -> None:
    """They are the least and the greatest value, or those cut short: never some other value."""
    values = values_of(entries)
    assert all(value == value for value in values), "bounds would hide a NaN"
    low, high, least, most = chunk.value_of(lower), chunk.value_of(upper), min(values), max(values)
    assert low == least or (len(lower) >= SHORTEST_CUT and least.startswith(low))
    assert high == most or (len(upper) >= SHORTEST_CUT and high > most >= high[:-4])


def check_sizes(chunk: Chunk, claimed: tuple[Any, Any, Any], parts: list[list[Entry]]) -> None:
    """The bytes of byte arrays and the two histograms, part after part."""
    sizes, repetitions, definitions = claimed
    if sizes:
        assert sizes == [sum(map(len, values_of(part))) for part in parts]
    for at, histograms, highest in (
        (0, repetitions, chunk.column.max_repetition_level),
        (1, definitions, chunk.column.max_definition_level),
    ):
        counts = [Counter(entry[at] for entry in part) for part in parts]
        assert not histograms or histograms == [c[i] for c in counts for i in range(highest + 1)]


def check_pages(chunk: Chunk, parts: list[list[Entry]], copied: set[bytes]) -> None:
    for page in chunk.all_pages:
        assert len(page.contents()) == page.header[2]
        assert 4 not in page.header or page.header[4] % 2**32 == zlib.crc32(page.stored)
    for page, part in zip(chunk.pages, parts, strict=True):
        if page.header[1] == V2_PAGE:
            # Arrow counts too few NULLs inside lists and maps, and a copied page keeps its header.
            unsound = chunk.column.max_repetition_level > 0 and page.stored in copied
            assert unsound or page.details[2] == len(part) - len(values_of(part))
            assert page.details[3] == sum(r == 0 for r, _, _ in part)
    if chunk.dictionary:
        indexed = (
            part for page, part in zip(chunk.pages, parts, strict=True) if page.encoding in INDEXED
        )
        used = {repr(value) for part in indexed for value in values_of(part)}
        assert sorted(map(repr, chunk.dictionary_values())) == sorted(used)


def check_indexes(chunk: Chunk, parts: list[list[Entry]]) -> None:
    if not chunk.offset_index:
        assert not chunk.column_index
        return
    assert all(part[0][0] == 0 for part in parts)
    rows = itertools.accumulate((sum(r == 0 for r, _, _ in part) for part in parts), initial=0)
    assert chunk.offset_index[1] == [
        {1: page.offset, 2: page.header_size + len(page.stored), 3: row}
        for page, row in zip(chunk.pages, rows, strict=False)
    ]
    index = chunk.column_index or {}
    check_sizes(chunk, (chunk.offset_index.get(2), index.get(6), index.get(7)), parts)
    if not index:
        return
    assert index[1] == [not values_of(part) for part in parts]
    assert index[5] == [len(part) - len(values_of(part)) for part in parts]
    bounded = [
        bounds for bounds in zip(index[2], index[3], parts, strict=True) if values_of(bounds[2])
    ]
    for lower, upper, part in bounded:
        check_bounds(chunk, lower, upper, part)
    for stored in ([lower for lower, _, _ in bounded], [upper for _, upper, _ in bounded]):
        bounds = list(map(chunk.value_of, stored))
        assert index[4] == 0 or bounds == sorted(bounds, reverse=index[4] == 2)


def check_chunk(chunk: Chunk, entries: list[Entry], sources: list[Chunk]) -> None:
    metadata = chunk.metadata
    stored = [[page.stored for page in source.all_pages] for source in sources]
    is_copy = [page.stored for page in chunk.all_pages] in stored
    ends = list(itertools.accumulate((page.details[1] for page in chunk.pages), initial=0))
    assert ends[-1] == metadata[5] == len(entries)
    assert metadata[6] == sum(page.header_size + page.header[2] for page in chunk.all_pages)
    assert metadata[9] == chunk.pages[0].offset
    assert {page.encoding for page in chunk.pages} <= set(metadata[2])
    if 13 in metadata:
        counted = {entry[2]: entry[3] for entry in metadata[13] if entry[1] != DICTIONARY_PAGE}
        assert counted == Counter(page.encoding for page in chunk.pages)
    assert metadata[12][3] == len(entries) - len(values_of(entries))
    if 6 in metadata[12]:
        check_bounds(chunk, metadata[12][6], metadata[12][5], entries)
    if is_copy:  # The rest is as right as its writer made it.
        locations = (chunk.offset_index or {}).get(1)
        assert not locations or [at[1] for at in locations] == [page.offset for page in chunk.pages]
        return
    sizes = metadata.get(16, {})
    check_sizes(chunk, ([sizes[1]] if 1 in sizes else [], sizes.get(2), sizes.get(3)), [entries])
    parts = [entries[start:end] for start, end in itertools.pairwise(ends)]
    check_pages(chunk, parts, set(itertools.chain(*stored)))
    check_indexes(chunk, parts)


def check_file(path: Path, source: Path) -> None:
    """For a file that Sandur spliced from `source`. Dates and times are not supported."""
    sources = list(itertools.chain(*row_groups(source)))
    file = pq.ParquetFile(path, page_checksum_verification=True)
    for number, chunks in enumerate(row_groups(path)):
        rows = file.read_row_group(number)
        columns = (
            leaves(field, [(0, 0, value) for value in rows[field.name].to_pylist()])
            for field in rows.schema
        )
        for chunk, entries in zip(chunks, itertools.chain(*columns), strict=True):
            try:
                check_chunk(chunk, entries, sources)
            except AssertionError as error:
                error.add_note(f"in {chunk.column.path}, row group {number} of {path}")
                raise
