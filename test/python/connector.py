"""Runs Python programs natively or under the connector."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

BUDGETS = {"default": "", "tiny": "budget=64KiB"}


@dataclass
class Run:
    folder: Path
    returncode: int
    stdout: str
    stderr: str

    @property
    def report(self):
        """Only a loaded connector writes this, so reading it proves that one was active."""
        return json.loads((self.folder / "report.json").read_text())

    def counters(self, file_name):
        (row,) = (row for row in self.report["files"] if Path(row["name"]).name == file_name)
        return row


def run_python(arguments, folder, options, timeout=120):
    """`options` is None for native."""
    environment = dict(os.environ)
    environment.pop("HDF5_VOL_CONNECTOR", None)
    if options is None:
        environment.pop("HDF5_PLUGIN_PATH", None)
    else:
        environment["HDF5_VOL_CONNECTOR"] = f"coalesce report={folder / 'report.json'};{options}"
    done = subprocess.run(
        [sys.executable, "-B", *arguments],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    return Run(folder, done.returncode, done.stdout, done.stderr)
