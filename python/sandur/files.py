"""A table's files, drawn as a tree."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field

from sandur._display import as_html, printable

_MOST_SHOWN = 20


@dataclass(frozen=True)
class TableFile:
    path: str  # From the table's folder, or absolute if it lies outside.
    size_bytes: int
    modified_ms: int
    is_live: bool  # Needed to read the current version.
    is_current_metadata: bool


@dataclass
class _Node:
    label: str
    children: list[_Node] = field(default_factory=list)


@dataclass(frozen=True, repr=False)
class TableFiles:
    name: str
    format: str
    location: str
    files: list[TableFile]

    def __iter__(self) -> Iterator[TableFile]:
        return iter(self.files)

    def __repr__(self) -> str:
        return "\n".join(_lines(self._tree()))

    def _repr_html_(self) -> str:
        return f"<pre>{'<br>'.join(map(as_html, _lines(self._tree())))}</pre>"

    def _tree(self) -> _Node:
        """Each level is found through the one above it."""
        kinds: dict[str, list[TableFile]] = {}
        for file in self.files:
            kinds.setdefault(self._kind(file), []).append(file)
        root = parent = _Node(f"{self.name}: {self.format} table at {self.location}")
        pointer = "catalog pointer" if self.format == "iceberg" else "newest log entry"
        for kind, title in [("current", pointer), ("manifest list", "manifest list")]:
            for file in kinds.get(kind, []):
                parent.children.append(_Node(f"{title}: {_label(file)}"))
            parent = parent.children[-1] if kind in kinds else parent
        for kind in ("other log files", "manifests", "data and delete files"):
            if kind in kinds:
                parent.children.append(_group(kind, kinds[kind]))
        if "old" in kinds:
            root.children.append(_group("not in the current version", kinds["old"]))
        return root

    def _kind(self, file: TableFile) -> str:
        folder, name = posixpath.split(file.path)
        if file.is_current_metadata:
            return "current"
        if not file.is_live:
            return "old"
        if "_delta_log" in folder.split("/"):
            return "other log files"
        if self.format == "iceberg" and posixpath.basename(folder) == "metadata":
            return "manifest list" if name.startswith("snap-") else "manifests"
        return "data and delete files"


def _size(count: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB"):
        if count < 1024:
            return f"{count:.0f} B" if unit == "B" else f"{count:.1f} {unit}"
        count /= 1024
    return f"{count:.1f} TiB"


def _label(file: TableFile) -> str:
    return f"{file.path} ({_size(file.size_bytes)})"


def _group(title: str, files: list[TableFile]) -> _Node:
    children = [_Node(_label(file)) for file in files[:_MOST_SHOWN]]
    if len(files) > _MOST_SHOWN:
        children.append(_Node(f"and {len(files) - _MOST_SHOWN} more"))
    return _Node(f"{title}: {len(files)} ({_size(sum(f.size_bytes for f in files))})", children)


def _lines(node: _Node) -> Iterator[str]:
    yield printable(node.label)
    for child in node.children:
        first, rest = ("└── ", "    ") if child is node.children[-1] else ("├── ", "│   ")
        for number, line in enumerate(_lines(child)):
            yield (rest if number else first) + line
