"""What a run measured, and its JSON form."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median
from typing import Any


@dataclass
class Row:
    name: str
    group: str
    pattern: str
    target: float
    native: list[float] = field(default_factory=list)  # seconds
    connector: list[float] = field(default_factory=list)
    ratios: list[float] = field(default_factory=list)  # one for each round
    above: float = 0  # seconds above the VOL
    rewrite: float = 0  # seconds to write the same file in large calls
    limit: float = 0  # seconds; zero if not measured
    peers: dict[str, float | str] = field(default_factory=dict)  # a ratio, or what went wrong
    report: dict[str, Any] = field(default_factory=dict)  # the totals of the untimed run
    error: str = ""

    @property
    def ratio(self) -> float:
        return median(self.ratios)

    @property
    def limit_ratio(self) -> float:
        return median(self.native) / self.limit

    @property
    def distance(self) -> float:
        """The connector's time over the limit's."""
        return self.limit_ratio / self.ratio if self.limit and not self.error else 0


@dataclass
class Results:
    hdf5: str
    machine: str
    scale: float
    repeat: int
    rows: list[Row] = field(default_factory=list)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")


def load(paths: list[Path]) -> list[Results]:
    """Joins the runs that share a version and a scale. A later row replaces an earlier one."""
    joined: dict[tuple[str, float], Results] = {}
    for path in paths:
        try:
            fields = json.loads(path.read_text())
            rows = [Row(**row) for row in fields.pop("rows")]
            run = Results(**fields)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"{path} is not a results file of this benchmark: {error}") from None
        run = joined.setdefault((run.hdf5, run.scale), run)
        run.rows = list({row.name: row for row in run.rows + rows}.values())
    return list(joined.values())
