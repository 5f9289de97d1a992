"""Draws docs/performance.svg from the first table of docs/performance.md."""

import math
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
COLOURS = {"Iceberg": "#2b7bba", "Delta": "#e08a1e"}
LEFT, WIDTH, TOP, ROW, BAR = 290, 440, 60, 34, 11
TICKS = [0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500]


@dataclass(frozen=True)
class Row:
    workload: str
    # How many times faster than the peer, for each format.
    speeds: dict[str, float]
    target: float


def read_rows(page: str) -> list[Row]:
    def in_table(line: str) -> bool:
        return line.startswith("|")

    lines = takewhile(in_table, dropwhile(lambda line: not in_table(line), page.splitlines()))
    header, _, *body = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    rows = []
    for cells in (dict(zip(header, line, strict=True)) for line in body):
        speeds = {name: float(cells["Its ms"]) / float(cells[f"{name} ms"]) for name in COLOURS}
        rows.append(Row(cells["Workload"], speeds, float(cells["Target"].partition("x")[0])))
    return rows


def x_of(speed: float) -> float:
    share = math.log(speed / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return LEFT + WIDTH * min(max(share, 0), 1)


def draw(rows: list[Row]) -> str:
    width, height = LEFT + WIDTH + 50, TOP + ROW * len(rows) + 10
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width} {height}")
    svg.set("style", "font: 12px sans-serif")

    def box(x: float, y: float, across: float, down: float, fill: str) -> None:
        sizes = {"x": x, "y": y, "width": across, "height": down}
        SubElement(svg, "rect", {key: f"{size:.0f}" for key, size in sizes.items()}, fill=fill)

    def label(x: float, y: float, text: str, anchor: str = "start") -> None:
        SubElement(svg, "text", {"text-anchor": anchor}, x=f"{x:.0f}", y=f"{y:.0f}").text = text

    box(0, 0, width, height, "white")
    label(10, 22, "Times faster than the peer (logarithmic)")
    for n, (name, colour) in enumerate([*COLOURS.items(), ("Target", "black")]):
        box(LEFT + 90 * n, 12, BAR if name in COLOURS else 2, BAR, colour)
        label(LEFT + 90 * n + 16, 22, name)
    for tick in TICKS:
        box(x_of(tick), TOP - 8, 1, height - TOP, "#888" if tick == 1 else "#e4e4e4")
        label(x_of(tick), TOP - 14, f"{tick:g}x", "middle")
    for n, row in enumerate(rows):
        top = TOP + ROW * n
        label(LEFT - 10, top + BAR + 4, row.workload, "end")
        for place, (name, speed) in enumerate(row.speeds.items()):
            start, end = sorted([x_of(1), x_of(speed)])
            box(start, top + BAR * place, end - start, BAR - 1, COLOURS[name])
            text = f"{speed:.{1 if speed < 100 else 0}f}"
            label(max(end, x_of(row.target)) + 6, top + BAR * (place + 1) - 2, text)
        box(x_of(row.target) - 1, top - 3, 2, 2 * BAR + 5, "black")
    indent(svg)
    return tostring(svg, encoding="unicode") + "\n"


if __name__ == "__main__":
    PAGE.with_suffix(".svg").write_text(draw(read_rows(PAGE.read_text())))
