"""One rank reads a shared file through a Python file object, which reads ahead as HDF5 opens it."""

import h5py
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
with h5py.File("out.h5", "w", driver="mpio", comm=comm) as file:
    data = file.create_dataset("data", (20, comm.size), "i4")
    file.flush()
    for row in range(20):
        with data.collective:
            data[row, comm.rank] = 1
    comm.Barrier()
    if comm.rank == 0:
        with open("out.h5", "rb") as stream, h5py.File(stream, "r") as again:
            np.testing.assert_array_equal(again["data"], 1)
    comm.Barrier()
