"""Workloads that write through pandas."""

import pandas
import tables
from support import main, rng, scaled, timed


def pandas_append() -> None:
    frame = pandas.DataFrame(rng.random((20 * scaled(400), 4)), columns=list("abcd"))
    pieces = [frame[start : start + 20] for start in range(0, len(frame), 20)]
    with timed(tables.hdf5extension, pandas.HDFStore) as store:
        for piece in pieces:
            store.append("frame", piece, index=False)


main(pandas_append)
