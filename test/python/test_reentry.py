"""Calls from inside a file object's write(), which the connector runs as it drains the file."""

from pathlib import Path

import pytest
from connector import run_python

PROGRAM = Path(__file__).parent / "programs" / "reentry.py"
# Each case's options, and the reason for the drain in which its hook must run.
CASES = {
    "another_file_is_read_and_written": ("", "flush"),
    "a_dataset_of_another_file_is_collected": ("", "flush"),
    "datasets_of_another_file_are_collected_as_the_file_closes": ("", "close"),
    "another_dataset_of_the_draining_file_is_collected": ("", "query"),
    "the_last_handle_of_the_draining_dataset_is_collected": ("", "query"),
    "one_of_two_handles_of_the_draining_dataset_is_collected": ("", "query"),
    "the_file_is_collected_as_the_budget_drains_it": ("budget=64KiB", "budget"),
    "the_file_is_collected_as_max_age_drains_it": ("max_age=200ms", "max_age"),
}


def test_every_case_passes_natively(tmp_path):
    run = run_python([PROGRAM, *CASES], tmp_path, None)
    assert (run.returncode, run.stderr) == (0, "")
    assert len(run.stdout.split()) == len(CASES)


@pytest.mark.parametrize("case", CASES)
def test_nothing_is_stale_or_lost_when(tmp_path, case):
    options, reason = CASES[case]
    run = run_python([PROGRAM, case], tmp_path, options)
    assert (run.returncode, run.stderr, run.stdout) == (0, "", "inside\n")
    written = [row for row in run.files if row["writes_in"]]
    (hooked,) = (row for row in written if Path(row["name"]).name != "other.h5")
    assert hooked["drains"][reason] > 0
    if reason == "flush":
        assert run.counters("other.h5")["writes_out"] < 10
