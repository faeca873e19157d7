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
    def files(self):
        """The rows of every process's report. Only an active connector writes any."""
        reports = (json.loads(path.read_text()) for path in self.folder.glob("report*.json"))
        return [row for report in reports for row in report["files"]]

    def counters(self, file_name):
        (row,) = (row for row in self.files if Path(row["name"]).name == file_name)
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
