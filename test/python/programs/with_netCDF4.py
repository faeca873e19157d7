import netCDF4
from runner import random, run_all


def create(path, **dimensions):
    f = netCDF4.Dataset(path, "w")
    for name, length in dimensions.items():
        f.createDimension(name, length)
    return f


def last_axis_planes(path):
    data = random((30, 30, 40))
    with create(path, x=30, y=30, z=40) as f:
        cube = f.createVariable("a", "f4", ("x", "y", "z"), contiguous=True)
        for k in range(40):
            cube[:, :, k] = data[:, :, k]


def compressed_records(path):
    with create(path, time=None, lat=18, lon=36) as f:
        time = f.createVariable("time", "f8", ("time",))
        field = f.createVariable(
            "field", "f4", ("time", "lat", "lon"), zlib=True, chunksizes=(10, 18, 36)
        )
        field.units = "K"
        for i, frame in enumerate(random((45, 18, 36))):
            time[i] = i
            field[i] = frame
            if i == 24:
                f.sync()
    with netCDF4.Dataset(path, "a") as f:
        for i, frame in enumerate(random((20, 18, 36)), start=50):
            f["field"][i] = frame
        return [len(f.dimensions["time"]), float(f["field"][...].sum())]


run_all([last_axis_planes, compressed_records])
