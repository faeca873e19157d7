"""Input files for the round trips through h5repack, h5copy and nccopy."""

import h5py
import netCDF4
import numpy as np


def field(*shape):
    return np.random.default_rng(1).normal(size=shape).cumsum(axis=-1).round(2)


def write_hdf5(path):
    with h5py.File(path, "w") as file:
        group = file.create_group("data")
        group.attrs["title"] = "température"
        group["contiguous"] = field(700, 500)
        group["big_endian"] = field(300, 70).astype(">i4")
        group["scalar"] = 4.5
        group["table"] = np.rec.fromarrays([np.arange(5000), field(5000)], names="id,value")
        group["words"] = ["one", "two", "three"]
        group.create_dataset(
            "gzip", data=field(40, 90, 110), chunks=(7, 32, 32), compression="gzip", shuffle=True
        )
        sparse = group.create_dataset(
            "sparse", (500, 400), "f4", maxshape=(None, 400), chunks=(64, 64), fillvalue=-1
        )
        sparse[100:130, 50:300] = field(30, 250)


def write_netcdf(path, file_format):
    with netCDF4.Dataset(path, "w", format=file_format) as file:
        for name, size in (("time", None), ("y", 45), ("x", 70)):
            file.createDimension(name, size)
        file.createVariable("time", "f8", ("time",))[:] = np.arange(120)
        file.createVariable("height", "f8", ("y", "x"))[:] = field(45, 70)
        for name, kind in (("wind", "f4"), ("cloud", "i2")):
            file.createVariable(name, kind, ("time", "y", "x"))[:] = field(120, 45, 70)
