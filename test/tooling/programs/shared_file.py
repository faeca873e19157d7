"""Every rank makes 100 collective writes to one file."""

import h5py
from mpi4py import MPI

world = MPI.COMM_WORLD
with h5py.File("shared.h5", "w", driver="mpio", comm=world) as file:
    dataset = file.create_dataset("rows", (100, world.size), "i8")
    with dataset.collective:
        for step in range(100):
            dataset[step, world.rank] = step
