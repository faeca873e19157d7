"""Usage: writers.py LIBRARY...  Each library writes 200 rows to LIBRARY.h5, in turn, and checks."""

import sys

import numpy as np

DATA = np.arange(200 * 8, dtype="f8").reshape(200, 8)


def with_h5py(path):
    import h5py

    with h5py.File(path, "w") as file:
        yield file.create_dataset("rows", DATA.shape, "f8")
    with h5py.File(path) as file:
        yield file["rows"][...]


def with_netcdf4(path):
    import netCDF4

    with netCDF4.Dataset(path, "w") as file:
        for name, length in zip("yx", DATA.shape, strict=True):
            file.createDimension(name, length)
        yield file.createVariable("rows", "f8", ("y", "x"))
    with netCDF4.Dataset(path) as file:
        yield file["rows"][...]


def with_tables(path):
    import tables

    with tables.open_file(path, "w") as file:
        yield file.create_carray("/", "rows", tables.Float64Atom(), DATA.shape)
    with tables.open_file(path) as file:
        yield file.root.rows[...]


writers = [globals()[f"with_{name.lower()}"](f"{name}.h5") for name in sys.argv[1:]]
datasets = [next(writer) for writer in writers]
for index, row in enumerate(DATA):
    for dataset in datasets:
        dataset[index] = row
for writer in writers:
    (read_back,) = writer
    assert np.array_equal(read_back, DATA)
