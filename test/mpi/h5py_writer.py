"""An ordinary parallel h5py program. Usage: h5py_writer.py FILE"""

import sys

import h5py
import numpy as np
from mpi4py import MPI

STEPS = 40
WIDTH = 64


def record(step, owner):
    return np.arange(WIDTH) + 1000 * step + 100 * owner


def main(path):
    comm = MPI.COMM_WORLD
    rank, size = comm.rank, comm.size
    neighbour = (rank + 1) % size
    shape = (STEPS, size * WIDTH)

    def columns(owner):
        return slice(owner * WIDTH, (owner + 1) * WIDTH)

    with h5py.File(path, "w", driver="mpio", comm=comm) as file:
        file.create_dataset("contiguous", shape, "i8")
        file.create_dataset("converted", shape, ">f4", chunks=(20, WIDTH))
        file.create_dataset("gzip", shape, "i8", chunks=(16, WIDTH), compression="gzip")
        file.create_dataset("independent", shape, "i8")
        grown = file.create_dataset(
            "grown", (0, shape[1]), "i8", maxshape=(None, shape[1]), chunks=(20, WIDTH)
        )
        fields = file.create_dataset("fields", shape, [("x", "i8"), ("y", "f8")])
        for step in range(STEPS):
            values = record(step, rank)
            grown.resize(step + 1, axis=0)
            for name in ("contiguous", "converted", "gzip", "grown"):
                dataset = file[name]
                with dataset.collective:
                    dataset[step, columns(rank)] = values
            for field in "xy":
                with fields.collective:
                    fields[field, step, columns(rank)] = values
            file["independent"][step, columns(rank)] = values

        with grown.collective:
            grown[3, columns(neighbour)] = -record(3, rank)
        comm.Barrier()
        if rank == 0:
            for name in ("contiguous", "converted", "gzip"):
                seen = file[name][STEPS - 1, columns(neighbour)]
                np.testing.assert_array_equal(seen, record(STEPS - 1, neighbour))
            file["contiguous"][5:9, 10:50] = np.full((4, 40), -1)


if __name__ == "__main__":
    main(sys.argv[1])
