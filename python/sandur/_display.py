"""Rows as Spark's text table, and as HTML."""

from __future__ import annotations

import html
import re
import unicodedata
from dataclasses import dataclass

_ESCAPES = {"\n": "n", "\r": "r", "\t": "t", "\f": "f", "\b": "b", "\v": "v", "\a": "a"}
# Controls, and the marks that reorder or break a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_LEAST_WIDTH = 3
_HTML_CELL_LENGTH = 200


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda c: "\\" + _ESCAPES.get(c[0], f"u{ord(c[0]):04X}"), text)


def as_html(text: str) -> str:
    # Notebooks typeset whatever lies between two dollars in one piece of text.
    return html.escape(printable(text)).replace("$", "<span>$</span>")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    shown = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in shown)


def _pad(text: str, width: int, right_aligned: bool = False) -> str:
    padding = " " * (width - _width(text))
    return padding + text if right_aligned else text + padding


def _cut(text: str, length: int) -> str:
    if length <= 0 or len(text) <= length:
        return text
    return text[:length] if length < 4 else text[: length - 3] + "..."


@dataclass(frozen=True, repr=False)
class Preview:
    """The first rows of a data frame, as text."""

    names: list[str]
    rows: list[list[str]]
    has_more: bool

    def __repr__(self) -> str:
        return self.table(0)

    def table(self, truncate: int) -> str:
        lines = [list(map(printable, self.names)), *self._cells(truncate)]
        widths = [max(_LEAST_WIDTH, *map(_width, cells)) for cells in zip(*lines, strict=True)]
        rule = f"+{'+'.join('-' * width for width in widths)}+\n"
        header, *body = (
            f"|{'|'.join(map(_pad, line, widths, [truncate > 0] * len(line)))}|\n" for line in lines
        )
        return "".join([rule, header, rule, *body, rule, self._footer()])

    def records(self, truncate: int) -> str:
        names, rows = list(map(printable, self.names)), self._cells(truncate)
        left = max([_LEAST_WIDTH, *map(_width, names)])
        right = max([_LEAST_WIDTH, *(_width(cell) for row in rows for cell in row)])
        lines = []
        for number, row in enumerate(rows):
            lines.append(f"-RECORD {number}".ljust(left + right + 5, "-"))
            pairs = zip(names, row, strict=True)
            lines += [f" {_pad(name, left)} | {_pad(cell, right)} " for name, cell in pairs]
        return "\n".join([*lines, self._footer()]) if rows else "(0 rows)"

    def _repr_html_(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{as_html(cell)}</{tag}>' for cell in cells)}</tr>\n"

        body = "".join(line("td", row) for row in self._cells(_HTML_CELL_LENGTH))
        table = f"<table>\n<thead>{line('th', self.names)}</thead>\n<tbody>\n{body}</tbody></table>"
        return f"{table}\n<p>{self._footer()}</p>" if self.has_more else table

    def _cells(self, truncate: int) -> list[list[str]]:
        return [[_cut(printable(cell), truncate) for cell in row] for row in self.rows]

    def _footer(self) -> str:
        count = len(self.rows)
        return f"only showing top {count} row{'s' * (count != 1)}" if self.has_more else ""
