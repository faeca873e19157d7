"""Forked workers and memory maps see what they would see natively."""

import sys
from pathlib import Path

import pytest
from connector import run_python

PROGRAM = Path(__file__).parent / "programs" / "processes.py"
CASES = [
    "workers_read_what_a_threaded_parent_wrote",
    "a_worker_closes_only_its_datasets",
    "a_worker_is_the_first_to_open_a_file",
    "a_worker_writes_to_its_parents_new_file",
    "a_map_sees_later_writes",
    "a_map_sees_earlier_writes",
    "a_map_of_a_chunk_sees_later_writes",
]


def check(case, folder, options):
    run = run_python(["-W", "ignore", PROGRAM, case], folder, options)
    assert run.returncode == 0, run.stderr
    assert options is None or run.counters("a.h5")["writes_in"] > 0
    return run


@pytest.fixture
def without_lock(tmp_path, monkeypatch):
    """An HDF5 that is not thread-safe lacks these functions, as those in wheels do."""
    library = Path(sys.prefix) / "lib" / "libhdf5.so"
    if not library.exists():
        pytest.skip("needs the HDF5 of this Python's prefix")
    copy = tmp_path / library.name
    copy.write_bytes(library.read_bytes().replace(b"H5TSmutex_acquire\0", b"H5TSmutex_acquirE\0"))
    monkeypatch.setenv("LD_PRELOAD", str(copy))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(library.parent))


@pytest.mark.parametrize("options", [None, ""], ids=["natively", "coalesce"])
@pytest.mark.parametrize("case", CASES)
def test_case(tmp_path, case, options):
    check(case, tmp_path, options)


def test_a_threaded_parent_writes_before_it_forks(tmp_path):
    run = check("a_worker_writes_over_what_its_parent_buffered", tmp_path, "")
    assert not run.stdout
    assert run.counters("a.h5")["drains"]["query"] > 0


@pytest.mark.usefixtures("without_lock")
def test_without_a_lock_workers_read_from_memory(tmp_path):
    run = check("workers_read_what_a_threaded_parent_wrote", tmp_path, "")
    assert "query" not in run.counters("a.h5")["drains"]


@pytest.mark.usefixtures("without_lock")
def test_without_a_lock_a_worker_cannot_write_what_is_its_parents_to_write(tmp_path):
    run = check("a_worker_writes_over_what_its_parent_buffered", tmp_path, "")
    assert "call H5Fflush before forking" in run.stdout
