"""Workloads that write through netCDF4-python."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

import netCDF4
from support import main, rng, scaled, timed, weather

AXES = ("x", "y", "z")


@contextmanager
def output(*lengths: int | None) -> Iterator[netCDF4.Dataset]:
    with timed(import_module("netCDF4._netCDF4"), netCDF4.Dataset) as file:
        for axis, length in zip(AXES, lengths, strict=True):
            file.createDimension(axis, length)
        yield file


def case06_netcdf_planes() -> None:
    """After https://github.com/iowarp/clio-core/issues/980"""
    cube = rng.random((scaled(224), 224, 224), dtype="f4")
    with output(*cube.shape) as file:
        variable = file.createVariable("a", "f4", AXES, contiguous=True)
        for k in range(cube.shape[2]):
            variable[:, :, k] = cube[:, :, k]


def netcdf4_steps() -> None:
    frames = weather(scaled(200), 90, 180)
    with output(None, 90, 180) as file:
        times = file.createVariable("time", "f8", AXES[:1])
        field = file.createVariable("a", "f4", AXES, compression="zlib", chunksizes=(24, 45, 45))
        for step, frame in enumerate(frames):
            times[step] = step * 3600
            field[step] = frame


main(case06_netcdf_planes, netcdf4_steps)
