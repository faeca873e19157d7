"""Unmodified programs observe and write the same under the connector as natively."""

import functools
import importlib.util
import json
from pathlib import Path

import numpy as np
import pytest
from connector import BUDGETS, run_python

h5py = pytest.importorskip("h5py")

PROGRAMS = Path(__file__).parent / "programs"
MERGED = [
    ("h5py", "lzf_frames"),
    ("h5py", "resize_and_append"),
    ("h5py", "reopen_and_append"),
    ("h5py", "every_filter"),
    ("h5py", "append_mode"),
    ("h5py", "left_open"),
    ("netCDF4", "last_axis_planes"),
    ("netCDF4", "compressed_records"),
    ("tables", "earray_appends"),
    ("tables", "table_appends"),
]
COMPRESSED = [("h5py", "every_filter"), ("h5py", "large_gzip"), ("netCDF4", "compressed_records")]
OTHERS = [
    ("h5py", "large_gzip"),
    ("h5py", "tiny_chunks"),
    ("h5py", "swmr_flushes"),
    ("h5py", "fancy_indexing"),
    ("h5py", "fields_and_strings"),
    ("h5py", "exceptions"),
    ("pandas", "store_appends"),
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    @functools.cache
    def run_once(library, budget):
        for needed in (library, "tables") if library == "pandas" else (library,):
            if not importlib.util.find_spec(needed):
                pytest.skip(f"{needed} is not installed")
        folder = tmp_path_factory.mktemp(library)
        done = run_python([PROGRAMS / f"with_{library}.py"], folder, BUDGETS.get(budget))
        assert (done.returncode, done.stderr) == (0, "")
        return done

    return run_once


def contents(path):
    def describe(name, item):
        found[name] = {"attributes": sorted(item.attrs)}
        if isinstance(item, h5py.Dataset):
            data = item[...]
            found[name] |= {
                "data": data.tolist() if data.dtype.hasobject else data,
                "layout": (str(item.dtype), item.maxshape, item.chunks, item.compression),
            }

    found = {}
    with h5py.File(path) as f:
        f.visititems(describe)
    assert any("data" in item for item in found.values())
    return found


@pytest.mark.parametrize("budget", BUDGETS)
@pytest.mark.parametrize(("library", "program"), MERGED + OTHERS)
def test_same_as_native(run, library, program, budget):
    native, ours = run(library, "native"), run(library, budget)
    assert ours.counters(program)["writes_in"] > 0
    assert json.loads(ours.stdout)[program] == json.loads(native.stdout)[program]
    np.testing.assert_equal(contents(ours.folder / program), contents(native.folder / program))


@pytest.mark.parametrize(("library", "program"), MERGED)
def test_writes_are_merged(run, library, program):
    counters = run(library, "default").counters(program)
    assert counters["writes_out"] <= counters["writes_in"] / 2


@pytest.mark.parametrize(("library", "program"), COMPRESSED)
def test_netcdf_reads_the_chunks_that_the_connector_compressed(run, library, program):
    netcdf = pytest.importorskip("netCDF4")
    native, ours = run(library, "native"), run(library, "default")
    assert ours.counters(program)["chunks_compressed"] > 0
    expected = contents(native.folder / program)
    with netcdf.Dataset(ours.folder / program) as f:
        f.set_auto_mask(False)
        assert f.variables
        for name, variable in f.variables.items():
            data = expected[name]["data"]
            np.testing.assert_array_equal(variable[: len(data)], data)
