"""Results as a Markdown table."""

from statistics import median

from .results import Results, Row


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 10 else f"{value:.1f}" if value >= 3 else f"{value:.2f}"


def ratio_cell(row: Row) -> str:
    return row.error.partition("\n")[0] or figure(row.ratio)


def peer_cell(row: Row, kind: str) -> str:
    outcome = row.peers.get(kind, "")
    if isinstance(outcome, str):
        return outcome
    return f"**{figure(outcome)}**" if outcome > row.ratio else figure(outcome)


def cells(row: Row, peers: list[str]) -> dict[str, str]:
    known = {"workload": row.name, "pattern": row.pattern, "ratio": ratio_cell(row)}
    if row.error:
        return known
    known |= {
        "native s": f"{median(row.native):.3f}",
        "connector s": f"{median(row.connector):.3f}",
        "spread": f"{figure(min(row.ratios))}-{figure(max(row.ratios))}",
        "target": f"{row.target:g}{' missed' if row.ratio < row.target else ''}",
        "writes in": str(row.report["writes_in"]),
        "out": str(row.report["writes_out"]),
    }
    if row.limit:
        known |= {"limit": figure(row.limit_ratio), "distance": figure(row.distance)}
    return known | {kind: peer_cell(row, kind) for kind in peers}


def markdown(main: Results, others: list[Results], detail: list[str]) -> str:
    """Farthest from its limit first. Each of the other runs adds a column of ratios."""
    rows = sorted(main.rows, key=lambda row: (not row.error, -row.distance))
    peers = list(dict.fromkeys(kind for row in rows for kind in row.peers))
    columns = ["workload", *detail, "native s", "connector s", "ratio", "spread", "target"]
    columns += ["limit", "distance", *peers]
    records = {row.name: cells(row, peers) for row in rows}
    for other in others:
        columns.append(f"{other.hdf5}, scale {other.scale:g}")
        for row in other.rows:
            records.get(row.name, {})[columns[-1]] = ratio_cell(row)
    columns = [name for name in columns if any(name in record for record in records.values())]
    lines = [columns, *([record.get(name, "") for name in columns] for record in records.values())]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    heading = (
        f"HDF5 {main.hdf5}, scale {main.scale:g}, {main.repeat} rounds, on {main.machine}.\n\n"
    )
    return heading + "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)
