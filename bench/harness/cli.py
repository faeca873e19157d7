"""Times HDF5 programs natively and under the connector, and compares the data that they wrote."""

import argparse
import math
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from . import catalog, chart, connectors, results, table
from .catalog import Workload
from .host import BENCH, Host
from .measure import Bench
from .process import RunFailed, environment_for

DOCS = BENCH.parent / "docs"
MARKED = re.compile(r"(?<=<!-- results -->\n).*(?=<!-- end of results -->)", re.DOTALL)


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return float(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    add = parser.add_argument
    add("workloads", nargs="*", help="names, groups or globs (default: all)")
    add("--list", action="store_true", help="list the workloads and stop")
    add("--build", type=Path, default=BENCH.parent / "build", help="the Meson build folder")
    add("--scale", type=positive, default=1, help="multiplies each workload's size (default: 1)")
    add("--repeat", type=int, default=3, help="rounds of native and connector (default: 3)")
    add("--options", default="", help="more connector options, as key=value;key=value")
    add("--no-limit", action="store_true", help="do not measure the limit")
    add("--timeout", type=positive, default=600, help="seconds for one program (default: 600)")
    add("--scratch", type=Path, help="where the programs write (default: the temporary folder)")
    add("--output", type=Path, help="folder for the results (default: BUILD/bench/results)")
    add("--h5bench", type=Path, metavar="PREFIX", help="an installed h5bench")
    for kind in connectors.PEERS:
        add(f"--{kind}", type=Path, metavar="PREFIX", help=f"an installed {kind} connector")
    add("--under", metavar="COMMAND", help="only run each workload once, under perf or the like")
    add("--native", action="store_true", help="with --under: leave the connector out")
    add("--publish", type=Path, nargs="+", metavar="JSON", help="put results into docs/ and stop")
    arguments = parser.parse_args()
    if arguments.repeat < 1:
        parser.error("--repeat must be at least 1")
    return arguments


def publish(paths: list[Path]) -> None:
    main, *others = results.load(paths)
    page = DOCS / "benchmarks.md"
    figures = "![Speed as a multiple of native](benchmarks.svg)\n\n"
    figures += table.markdown(main, others, ["pattern"])
    page.write_text(MARKED.sub(lambda _: figures, page.read_text()))
    (DOCS / "benchmarks.svg").write_text(chart.svg(main))


def runnable(host: Host, workloads: list[Workload]) -> list[Workload]:
    skipped: dict[str, list[str]] = {}
    for workload in workloads:
        skipped.setdefault(host.lacks(workload), []).append(workload.name)
    names = skipped.pop("", [])
    for lacking, left_out in skipped.items():
        print(f"skipped for want of {lacking}: {' '.join(left_out)}", file=sys.stderr)
    if not names:
        raise ValueError("this host can run none of the chosen workloads")
    return [catalog.WORKLOADS[name] for name in names]


def run_under(bench: Bench, workload: Workload, wrapper: str, native: bool) -> int:
    connector = connectors.NATIVE if native else bench.coalesce(workload)
    command = [*shlex.split(wrapper), *bench.command(workload)]
    settings = [f"{name}={value}" for name, value in connector.environment.items()]
    print(shlex.join(["env", *settings, *command]), file=sys.stderr)
    return subprocess.call(command, env=environment_for(connector))


def measure_all(bench: Bench, workloads: list[Workload], output: Path) -> int:
    output.mkdir(parents=True, exist_ok=True)
    run = results.Results(bench.host.version, bench.host.describe(), bench.scale, bench.repeat)
    for number, workload in enumerate(workloads, 1):
        print(f"[{number}/{len(workloads)}] {workload.name} ", end="", file=sys.stderr, flush=True)
        row = bench.measure(workload)
        print(row.error or f"{table.figure(row.ratio)}x", file=sys.stderr)
        run.rows.append(row)
        run.save(output / "results.json")
    (output / "table.md").write_text(table.markdown(run, [], ["pattern"]))
    (output / "chart.svg").write_text(chart.svg(run))
    print(table.markdown(run, [], ["writes in", "out"]))
    print(f"results.json, table.md and chart.svg are in {output}", file=sys.stderr)
    return int(any(row.error for row in run.rows))


def benchmark(arguments: argparse.Namespace, scratch: Path) -> int:
    host = Host(arguments.build, arguments.h5bench)
    workloads = runnable(host, catalog.select(arguments.workloads))
    prefixes = {kind: path for kind in connectors.PEERS if (path := vars(arguments)[kind])}
    bench = Bench(
        host,
        scratch,
        arguments.scale,
        arguments.repeat,
        arguments.timeout,
        options=[arguments.options] if arguments.options else [],
        with_limit=not arguments.no_limit,
        peers=connectors.peers(host, prefixes, scratch),
    )
    if arguments.under is None:
        return measure_all(bench, workloads, arguments.output or host.programs / "results")
    statuses = [run_under(bench, each, arguments.under, arguments.native) for each in workloads]
    return int(any(statuses))


def main() -> int:
    arguments = parse_arguments()
    try:
        if arguments.list:
            for each in catalog.select(arguments.workloads):
                print(f"{each.group:10} {each.name:32} {each.pattern}")
        elif arguments.publish:
            publish(arguments.publish)
        else:
            with tempfile.TemporaryDirectory(prefix="bench-", dir=arguments.scratch) as scratch:
                return benchmark(arguments, Path(scratch).resolve())
    except (ValueError, OSError, RunFailed) as error:
        print(f"bench/run: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
