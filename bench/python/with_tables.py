"""Workloads that write through PyTables."""

import numpy as np
import tables
from support import main, rng, scaled, timed


def pytables_earray() -> None:
    rows = rng.random((scaled(40000), 1, 16))
    with timed(tables.hdf5extension, tables.open_file) as file:
        array = file.create_earray("/", "a", tables.Float64Atom(), (0, 16))
        for row in rows:
            array.append(row)


def pytables_table() -> None:
    batches = np.zeros((scaled(20000), 10), [("channel", "i4"), ("count", "i4"), ("volts", "f8")])
    batches["channel"] = np.arange(10)
    batches["count"] = rng.poisson(40, batches.shape)
    batches["volts"] = rng.normal(3, 0.1, batches.shape).round(3)
    filters = tables.Filters(complevel=4, complib="zlib")
    with timed(tables.hdf5extension, tables.open_file) as file:
        table = file.create_table("/", "a", batches.dtype, filters=filters)
        for batch in batches:
            table.append(batch)


main(pytables_earray, pytables_table)
