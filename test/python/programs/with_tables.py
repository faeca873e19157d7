import numpy as np
import tables
from runner import random, run_all


def earray_appends(path):
    with tables.open_file(path, "w") as f:
        rows = f.create_earray(
            "/", "a", tables.Float32Atom(), (0, 8), filters=tables.Filters(3), chunkshape=(64, 8)
        )
        for row in random((300, 1, 8)):
            rows.append(row)
        return float(rows[...].sum())


def table_appends(path):
    with tables.open_file(path, "w") as f:
        table = f.create_table("/", "a", np.dtype([("id", "i4"), ("energy", "f8")]))
        for i in range(200):
            table.append([(i, i / 2)])
        table.modify_column(10, 20, column=random(10, "f8"), colname="energy")
        table.remove_rows(50, 60)
        return table.get_where_list("energy > 80").tolist()


run_all([earray_appends, table_appends])
