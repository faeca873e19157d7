"""h5py with the mpio driver, selected by the environment alone, and the report that it leaves."""

import json
import os
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

WRITER = Path(__file__).with_name("h5py_writer.py")
STEPS = 40
ROW_BYTES = 64 * 8
COLLECTIVE = ["/contiguous", "/converted", "/grown", "/fields"]


def write(folder, ranks, connector, program=WRITER):
    """Runs the writer in a new folder and returns what a plain reader finds."""
    folder.mkdir()
    launcher = [os.environ["MPIEXEC"], "-n", str(ranks)]
    subprocess.run(
        [*launcher, sys.executable, "-m", "mpi4py", program, "out.h5"],
        cwd=folder,
        env={**os.environ, "HDF5_VOL_CONNECTOR": connector},
        timeout=120,
        check=True,
    )
    with h5py.File(folder / "out.h5") as file:
        return {name: dataset[...] for name, dataset in file.items()}


def report_of(tmp_path, ranks, options):
    """Checks that the connector writes what native does, and returns the report's datasets."""
    native = write(tmp_path / "native", ranks, "native")
    folder = tmp_path / "coalesce"
    ours = write(folder, ranks, f"coalesce report=report.json;{options}")
    np.testing.assert_equal(ours, native)

    assert sorted(path.name for path in folder.iterdir()) == ["out.h5", "report.json"]
    report = json.loads((folder / "report.json").read_text())
    (file,) = report["files"]
    datasets = {dataset["name"]: dataset for dataset in file["datasets"]}
    assert report["ranks"] == ranks
    assert report["totals"]["writes_in"] == ranks * (7 * STEPS + 1) + 1
    assert datasets["/gzip"]["writes_in"] == ranks * STEPS
    assert datasets["/gzip"]["bytes_in"] == ranks * STEPS * ROW_BYTES
    return datasets


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_collective_writes_merge_and_one_report_covers_all_ranks(tmp_path, ranks):
    datasets = report_of(tmp_path, ranks, "")
    for name in COLLECTIVE:
        assert datasets[name]["writes_out"] <= datasets[name]["writes_in"] / 8, name
    if ranks > 1:
        assert datasets["/independent"]["forwards"] == {"independent": ranks * STEPS}
        assert datasets["/gzip"]["forwards"] == {"first": ranks, "compressed": ranks * (STEPS - 1)}
    else:
        assert datasets["/gzip"]["writes_out"] <= STEPS / 8


def test_relaxed_merges_independent_and_compressed_writes(tmp_path):
    datasets = report_of(tmp_path, 2, "mpi=relaxed")
    for name in "/independent", "/gzip":
        assert datasets[name]["writes_out"] <= datasets[name]["writes_in"] / 8, name


def test_off_forwards_everything(tmp_path):
    for dataset in report_of(tmp_path, 2, "mpi=off").values():
        assert dataset["writes_out"] == dataset["writes_in"]


def test_a_file_object_sees_buffered_data(tmp_path):
    program = WRITER.with_name("h5py_file_object.py")
    write(tmp_path / "run", 2, "coalesce report=report.json", program)
    totals = json.loads((tmp_path / "run" / "report.json").read_text())["totals"]
    assert totals["writes_in"] == 40
    assert totals["writes_out"] < 10
