"""Measures workloads: native and the connector in turn, then the limit and the peers."""

import json
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from statistics import mean, median

from . import connectors
from .catalog import WORKLOADS, Workload
from .connectors import NATIVE, Connector
from .host import Host
from .process import RunFailed, execute, seconds_in
from .results import Row

# A reference measurement is repeated only until it has taken this many seconds for each round.
PATIENCE = 0.5
# The peers need a program that calls HDF5 directly.
PEER_PROGRAMS = ("serial", "mpi", "h5bench")


@dataclass
class Baseline:
    """What does not depend on the connector's options, shared by a workload and its variants."""

    native: list[float] = field(default_factory=list)
    digest: list[str] = field(default_factory=list)
    above: float = 0
    rewrite: float = 0
    peers: dict[str, float | str] = field(default_factory=dict)


@dataclass
class Bench:
    host: Host
    scratch: Path
    scale: float
    repeat: int
    timeout: float
    options: list[str]
    with_limit: bool
    peers: dict[str, Connector]
    baselines: dict[str, Baseline] = field(default_factory=dict)

    def empty_directory(self, name: str) -> Path:
        directory = self.scratch / name
        if directory.exists():
            shutil.rmtree(directory)
        directory.mkdir()
        return directory

    def files(self, name: str = "output") -> list[str]:
        return sorted(map(str, (self.scratch / name).glob("*.h5")))

    def command(self, workload: Workload) -> list[str]:
        source = self.scratch / workload.source / "0.h5"
        if workload.source and not source.exists():
            self.run(WORKLOADS[workload.source], NATIVE)
            (self.scratch / "output").rename(source.parent)
        return self.host.prepare(workload, self.empty_directory("output"), self.scale, source)

    def run(self, workload: Workload, connector: Connector, timeout: float = 0) -> str:
        return execute(self.command(workload), connector, timeout or self.timeout)

    def coalesce(self, workload: Workload, *more: str) -> Connector:
        options = [*workload.connector_options(self.scale), *self.options, *more]
        return connectors.coalesce(self.host, options)

    def use_files_tool(self, workload: Workload, *arguments: str) -> str:
        command = [*self.host.files_tool(workload), *arguments, *self.files()]
        return execute(command, NATIVE, self.timeout)

    def digest(self, workload: Workload) -> list[str]:
        return self.use_files_tool(workload, "digest").splitlines()

    def compare(self, workload: Workload, expected: list[str]) -> None:
        for native, found in zip_longest(expected, self.digest(workload), fillvalue="nothing"):
            if native != found:
                raise RunFailed(f"wrong data\nnative: {native}\nfound:  {found}")

    def patient(self, samples: list[float]) -> bool:
        return sum(samples) < PATIENCE * self.repeat

    def sample(self, once: Callable[[], float]) -> float:
        samples: list[float] = []
        while len(samples) < self.repeat and self.patient(samples):
            samples.append(once())
        return median(samples)

    def read_report(self, workload: Workload) -> dict[str, object]:
        """An untimed run. Its report proves that the connector loads into h5bench too."""
        path = self.empty_directory("report") / "report.json"
        self.run(workload, self.coalesce(workload, f"report={path}"))
        if not path.exists():
            raise RunFailed("not loaded\nthe connector wrote no report")
        totals: dict[str, object] = json.loads(path.read_text())["totals"]
        if workload.writes and not totals["writes_in"]:
            raise RunFailed("not loaded\nthe connector saw no write")
        return totals

    def time_above(self, workload: Workload) -> float:
        output = self.run(workload, connectors.meter(self.host, workload))
        below = [float(seconds) for seconds in re.findall(r"below=([\d.]+)", output)]
        return max(0, seconds_in(output) - mean(below or [0]))

    def time_rewrite(self, workload: Workload) -> float:
        directory = self.empty_directory("rewritten")
        seconds = seconds_in(self.use_files_tool(workload, "rewrite", str(directory)))
        shutil.rmtree(directory)
        return seconds

    def time_peer(self, workload: Workload, peer: Connector, baseline: Baseline) -> float | str:
        native = median(baseline.native)
        timeout = min(self.timeout, 5 + 5 * native)
        if workload.program == "serial":
            workload = replace(workload, program="serial_with_mpi")
        try:
            seconds = self.sample(lambda: seconds_in(self.run(workload, peer, timeout)))
            if peer.ordinary_files:
                self.compare(workload, baseline.digest)
        except RunFailed as failure:
            return str(failure).partition("\n")[0]
        return native / seconds

    def alternate(self, workload: Workload, baseline: Baseline, row: Row) -> None:
        for _ in range(self.repeat):
            if self.patient(baseline.native):
                native = seconds_in(self.run(workload, NATIVE))
                baseline.native.append(native)
                baseline.digest = baseline.digest or self.digest(workload)
            else:
                native = median(baseline.native)
            row.connector.append(seconds_in(self.run(workload, self.coalesce(workload))))
            row.ratios.append(native / row.connector[-1])
        row.native = list(baseline.native)
        self.compare(workload, baseline.digest)

    def find_limit(self, workload: Workload, baseline: Baseline, row: Row) -> None:
        """Needs the workload's files in the output directory."""
        row.limit = median(baseline.native)
        if workload.writes:
            if not baseline.rewrite:
                baseline.rewrite = self.sample(lambda: self.time_rewrite(workload))
                baseline.above = self.sample(lambda: self.time_above(workload))
            row.above, row.rewrite = baseline.above, baseline.rewrite
            row.limit = min(row.limit, row.above + row.rewrite)

    def measure(self, workload: Workload) -> Row:
        row = Row(workload.name, workload.group, workload.pattern, workload.target)
        baseline = self.baselines.setdefault(workload.routine, Baseline())
        try:
            row.report = self.read_report(workload)
            self.alternate(workload, baseline, row)
            if self.with_limit:
                self.find_limit(workload, baseline, row)
        except RunFailed as failure:
            row.error = str(failure)
            return row
        if workload.program.startswith(PEER_PROGRAMS):
            row.peers = baseline.peers = baseline.peers or {
                kind: self.time_peer(workload, peer, baseline) for kind, peer in self.peers.items()
            }
        return row
