"""Results as an SVG chart: a bar for each workload on a logarithmic axis, in two panels."""

from collections.abc import Iterator
from html import escape
from math import log

from .catalog import NO_LOSS
from .results import Results, Row
from .table import figure

PANEL, LABEL, PLOT, TOP, LINE = 450, 190, 215, 84, 16
GAIN, LOSS, INK, GRID = "#2b7bba", "#d1603d", "#24292f", "#d8dee4"
TICKS = (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)


def text(x: float, y: float, words: str, anchor: str = "start", size: int = 11) -> str:
    position = f'x="{x:.1f}" y="{y}" text-anchor="{anchor}"'
    return f'<text {position} font-size="{size}">{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def panel(rows: list[Row], left: int, low: float, high: float) -> Iterator[str]:
    def x(ratio: float) -> float:
        return left + LABEL + PLOT * log(min(max(ratio, low), high) / low) / log(high / low)

    for tick in TICKS:
        if low <= tick <= high:
            yield box(x(tick) - 0.5, TOP - 4, 1, LINE * len(rows) + 4, INK if tick == 1 else GRID)
            yield text(x(tick), TOP - 9, f"{tick:g}x", "middle")
    for index, row in enumerate(rows):
        y = TOP + LINE * index
        start, end = sorted((x(1), x(row.ratio)))
        yield text(left + LABEL - 6, y + 11, row.name, "end")
        yield box(start, y + 2, end - start, 11, GAIN if row.ratio >= NO_LOSS else LOSS)
        if row.limit:
            yield box(x(row.limit_ratio) - 1, y + 1, 2, 13, INK)
        yield text(left + LABEL + PLOT + 34, y + 11, figure(row.ratio), "end")


def svg(results: Results) -> str:
    rows = sorted((row for row in results.rows if not row.error), key=lambda row: -row.ratio)
    ratios = [0.7, 3, *(row.ratio for row in rows)]
    ratios += [row.limit_ratio for row in rows if row.limit]
    low, high = min(ratios), 1.1 * max(ratios)
    half = (len(rows) + 1) // 2
    width, height = 2 * PANEL, TOP + LINE * half + 12
    setting = f"HDF5 {results.hdf5}, {results.machine}"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}"'
        f' font-family="sans-serif" fill="{INK}">',
        box(0, 0, width, height, "white"),
        text(16, 26, "Speed with the connector, as a multiple of native HDF5", size=16),
        text(16, 45, f"A mark shows the limit: the same file written in large calls. {setting}"),
        *panel(rows[:half], 0, low, high),
        *panel(rows[half:], PANEL, low, high),
        "</svg>\n",
    ]
    return "\n".join(parts)
