"""Runs other people's test suites natively and under the connector, and compares the outcomes.

Run it with the Python of the HDF5 installation to test: that HDF5's tools, mpiexec and Fortran
wrapper are taken from PATH. Exits with 1 if anything fails only under the connector.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import samples

MODES = {"native": None, "default": "", "tiny": "budget=64KiB;"}
TIME_LIMIT = "1500"


@dataclass
class Outcome:
    passed: int = 0
    skipped: int = 0
    failures: list = field(default_factory=list)

    def record(self, name, passed):
        if passed:
            self.passed += 1
        else:
            self.failures.append(name)


class Run:
    """One suite in one mode, in a folder of its own."""

    def __init__(self, folder, options, plugins):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        self.folder, self.options, self.plugins = folder, options, plugins
        self.writes_in = self.writes_out = 0
        self.faults = []

    def plain(self, *command, **variables):
        """Runs a command with no connector, and returns its status and output."""
        env = {k: v for k, v in os.environ.items() if k != "HDF5_VOL_CONNECTOR"}
        done = subprocess.run(
            ["timeout", "-k", "5", TIME_LIMIT, *command],
            cwd=self.folder,
            env=env | {"TMPDIR": str(self.folder)} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )
        return done.returncode, done.stdout

    def tested(self, *command, **variables):
        """Runs a command in this mode. The report proves that the connector was active."""
        report = self.folder / "report.json"
        if self.options is not None:
            variables["HDF5_VOL_CONNECTOR"] = f"coalesce {self.options}report={report}"
            variables["HDF5_PLUGIN_PATH"] = f"{self.plugins}:{sys.prefix}/lib/hdf5/plugin"
        status, output = self.plain(*command, **variables)
        with open(self.folder / "output.log", "a") as log:
            log.write(output)
        if status not in (0, 1):
            self.faults.append(f"{command[0]} ended with status {status}")
        active = False
        # Child processes leave reports of their own.
        for path in self.folder.glob("report*.json"):
            content = json.loads(path.read_text())
            active |= content["budget"] > 0  # set by opening a file; h5copy makes no write
            totals = content["totals"]
            self.writes_in += totals["writes_in"]
            self.writes_out += totals["writes_out"]
            path.replace(path.with_name(f"last-{path.name}"))
        if self.options is not None and not active:
            self.faults.append(f"{command[0]} opened no file through the connector")
        return status, output


def number(pattern, output):
    found = re.findall(pattern, output, re.MULTILINE)
    return int(found[-1]) if found else 0


def vol_tests(command, run):
    _, output = run.tested(*command)
    failed = number(r"(\d+)/\d+ \S+ VOL tests did not pass", output)
    return Outcome(
        number(r"(\d+)/\d+ \S+ VOL tests passed", output),
        number(r"(\d+)/\d+ \S+ VOL tests were skipped", output),
        [f"failure {index + 1}" for index in range(failed)],
    )


def library_tests(command, run):
    """HDF5's own tests, as ported in vol-tests. They count no passes, so each program is one."""
    status, output = run.tested(*command)
    lines = set(re.findall(r"at line +(\d+) in \S*?(\w+\.c)", output))
    outcome = Outcome(failures=sorted(f"{name}:{line}" for line, name in lines))
    errors = number(r"with (\d+) errors", output)
    outcome.record(f"{errors} errors", status == 0)
    return outcome


def unittests(arguments, run):
    _, output = run.tested(sys.executable, "-B", "-m", *arguments)
    failures = re.findall(r"^(?:FAIL|ERROR): (.*)", output, re.MULTILINE)
    skipped = number(r"^(?:OK|FAILED) .*skipped=(\d+)", output)
    return Outcome(number(r"^Ran (\d+) test", output) - skipped - len(failures), skipped, failures)


def netcdf4(source, run):
    # test_dap.py uses the network.
    ignore = shutil.ignore_patterns("test_dap.py", "__init__.py")
    shutil.copytree(source, run.folder, ignore=ignore, dirs_exist_ok=True)
    return unittests(["unittest", "discover"], run)


def hdf5_tools(run):
    samples.write_hdf5(run.folder / "in.h5")
    repacks = [
        "",
        "-f GZIP=1",
        "-f SHUF -f GZIP=6 -f FLET",
        "-f NONE",
        "-l CONTI",
        "-L -l data/contiguous:CHUNK=700x3 -f data/contiguous:GZIP=4",
        "-l data/gzip:CHUNK=40x5x5",
    ]
    commands = [f"h5repack {options} in.h5 out.h5" for options in repacks]
    commands += [f"h5copy {flag} -i in.h5 -o out.h5 -s data -d data" for flag in ("", "-f ref")]
    outcome = Outcome()
    for command in commands:
        (run.folder / "out.h5").unlink(missing_ok=True)
        # A 1 MiB buffer makes h5repack copy in several hyperslabs.
        status, _ = run.tested(*command.split(), H5TOOLS_BUFSIZE="1")
        outcome.record(command, status == 0 and run.plain("h5diff", "in.h5", "out.h5") == (0, ""))
    return outcome


def nccopy(run):
    def data(name):
        return run.plain("ncdump", "-n", "sample", name)

    outcome = Outcome()
    for file_format in ("NETCDF3_64BIT_OFFSET", "NETCDF4"):
        samples.write_netcdf(run.folder / "in.nc", file_format)
        expected = data("in.nc")
        for options in ("", "-d 1", "-d 5 -s -m 20k", "-d 2 -c time/120,y/4,x/4 -m 50k", "-w"):
            (run.folder / "out.nc").unlink(missing_ok=True)
            status, _ = run.tested("nccopy", "-k", "nc4", *options.split(), "in.nc", "out.nc")
            same = expected[0] == 0 and data("out.nc") == expected
            outcome.record(f"{file_format} {options}", status == 0 and same)
    return outcome


def fortran(run):
    compiler = shutil.which("h5pfc") or "h5fc"
    source = Path(__file__).resolve().with_name("writer.f90")
    for command in ([compiler, source, "-o", "writer"], ["./writer"]):
        status, output = run.plain(*command)
        if status != 0:
            sys.exit(output)
    (run.folder / "fortran.h5").rename(run.folder / "expected.h5")
    status, _ = run.tested("./writer")
    outcome = Outcome()
    same = run.plain("h5diff", "expected.h5", "fortran.h5") == (0, "")
    outcome.record("writer", status == 0 and same)
    return outcome


def available_suites(args):
    suites = {"h5tools": hdf5_tools, "nccopy": nccopy, "fortran": fortran}
    if args.vol_tests:
        programs, mpiexec = args.vol_tests, ["mpiexec", "-n", str(args.ranks)]
        suites["vol-tests"] = partial(vol_tests, [programs / "h5vl_test"])
        suites["testhdf5"] = partial(library_tests, [programs / "h5_test_testhdf5"])
        suites["vol-tests-mpi"] = partial(vol_tests, [*mpiexec, programs / "h5vl_test_parallel"])
        for name in ("testphdf5", "t_shapesame", "t_pshutdown"):
            suites[name] = partial(library_tests, [*mpiexec, programs / f"h5_partest_{name}"])
    if args.netcdf4_tests:
        suites["netcdf4"] = partial(netcdf4, args.netcdf4_tests)
    suites["pytables"] = partial(unittests, ["tables.tests.test_all"])
    return suites


def compare(name, suite, args):
    """Prints one row for each mode, and returns whether the connector did as well as native."""
    good = True
    for mode, options in MODES.items():
        run = Run(args.output / name / mode, options, args.plugins)
        outcome = suite(run)
        if options is None:
            native = outcome
        problems = run.faults + [test for test in outcome.failures if test not in native.failures]
        if outcome.passed < native.passed:
            problems.append("fewer tests passed than natively")
        if not outcome.passed and not outcome.failures:
            problems.append("no test ran")
        writes = "" if options is None else f"  writes {run.writes_in} -> {run.writes_out}"
        print(
            f"{name:14}{mode:8}{outcome.passed:6} passed{outcome.skipped:5} skipped"
            f"{len(outcome.failures):4} failed{writes}",
            *problems,
            sep="\n    ",
            flush=True,
        )
        good = good and not problems
    return good


def main():
    def path(text):
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plugins", type=path, help="the folder that holds libh5coalesce.so")
    parser.add_argument("suites", nargs="*", help="the suites to run (default: all available)")
    parser.add_argument("--vol-tests", type=path, help="the bin folder of HDFGroup/vol-tests")
    parser.add_argument("--netcdf4-tests", type=path, help="the test folder of netcdf4-python")
    parser.add_argument("--ranks", type=int, default=2, help="MPI ranks (default: 2)")
    parser.add_argument("--output", type=path, default="build/outside", help="files and logs")
    args = parser.parse_intermixed_args()
    suites = available_suites(args)
    if unknown := set(args.suites) - set(suites):
        parser.error(f"no suite {', '.join(sorted(unknown))}; available: {', '.join(suites)}")
    results = [compare(name, suites[name], args) for name in args.suites or suites]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
