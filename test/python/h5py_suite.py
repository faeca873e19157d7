"""Runs h5py's own tests natively and under the connector. None may fail only under it."""

import sys
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from connector import BUDGETS, run_python

WITHOUT_NETWORK = ["-k", "not ros3"]
PYTEST = ["-m", "pytest", "-q", "-p", "no:cacheprovider", "--junitxml=results.xml"]


def outcome(case):
    tags = {child.tag for child in case}
    return "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"


def run_suite(label, options):
    with tempfile.TemporaryDirectory() as folder:
        arguments = [*PYTEST, *WITHOUT_NETWORK, "--pyargs", "h5py"]
        run = run_python(arguments, Path(folder), options, timeout=600)
        if run.returncode not in (0, 1):
            sys.exit(f"{label}: pytest ended with {run.returncode}\n{run.stdout}{run.stderr}")
        cases = ElementTree.parse(run.folder / "results.xml").iter("testcase")
        outcomes = {f"{case.get('classname')}.{case.get('name')}": outcome(case) for case in cases}
        print(f"{label}: {dict(Counter(outcomes.values()))}")
        if options is not None and not any(row["writes_in"] for row in run.files):
            sys.exit(f"{label}: no write went through the connector")
        return outcomes, run.stdout


def main():
    native, _ = run_suite("native", None)
    passing = [name for name, result in native.items() if result == "passed"]
    if not passing:
        sys.exit("no test passes natively")
    status = 0
    for label, options in BUDGETS.items():
        ours, log = run_suite(f"{label} budget", options)
        broken = [name for name in passing if ours.get(name) != "passed"]
        if broken:
            print(log, "These pass only natively:", *broken, sep="\n")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
