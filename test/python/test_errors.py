"""An I/O error on buffered data reaches an h5py program."""

import pytest
from connector import run_python

h5py = pytest.importorskip("h5py")

OVER_FLAKY = "under_vol=flaky"
BUFFER_ROWS = """
import os, h5py
f = h5py.File("doomed.h5", "w")
sets = [f.create_dataset(name, (20, 64), "i4", {layout}) for name in ("victim", "spared")]
for row in range(20):
    for dataset in sets:
        dataset[row] = row + 1
os.environ["FLAKY_DATASET"] = "/victim"
"""
LAYOUTS = ["", "chunks=(8, 64), compression='gzip'"]


def assert_names_the_loss(text):
    assert all(part in text for part in ("doomed.h5", "/victim", "injected failure")), text


def assert_only_the_victim_was_lost(run):
    assert run.counters("doomed.h5")["writes_in"] == 40
    with h5py.File(run.folder / "doomed.h5") as f:
        assert f["spared"][:, -1].tolist() == list(range(1, 21))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("call", ["f.flush()", "f.close()", "del sets, dataset; f.close()"])
def test_flush_or_close_raises(tmp_path, call, layout):
    catch = f"try:\n    {call}\nexcept (OSError, RuntimeError) as error:\n    print(error)"
    run = run_python(["-c", BUFFER_ROWS.format(layout=layout) + catch], tmp_path, OVER_FLAKY)
    assert run.returncode == 0, run.stderr
    assert_names_the_loss(run.stdout)
    assert_only_the_victim_was_lost(run)


@pytest.mark.parametrize("ending", ["", "del f, sets, dataset"])
def test_a_file_that_is_never_closed_tells_stderr(tmp_path, ending):
    run = run_python(["-c", BUFFER_ROWS.format(layout="") + ending], tmp_path, OVER_FLAKY)
    assert run.returncode == 0, run.stderr
    assert_names_the_loss(run.stderr)
    assert_only_the_victim_was_lost(run)
