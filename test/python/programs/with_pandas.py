import pandas as pd
from runner import random, run_all


def store_appends(path):
    with pd.HDFStore(path, "w", complevel=3) as store:
        for block in random((8, 20, 3), "f8"):
            store.append("a", pd.DataFrame(block, columns=list("xyz")), index=False)
    return pd.read_hdf(path, "a").to_json(orient="values")


run_all([store_appends])
