"""Writes frames across compressed chunks, checks them, and prints the CPU seconds of writing."""

import time

import h5py
import numpy as np

data = np.random.default_rng(1).integers(0, 16, (40, 256, 256), dtype="u2")
start = time.process_time()
with h5py.File("frames.h5", "w", rdcc_nbytes=1 << 20) as file:
    frames = file.create_dataset("a", data.shape, "u2", chunks=(40, 64, 64), compression="lzf")
    for index, frame in enumerate(data):
        frames[index] = frame
print(time.process_time() - start)
with h5py.File("frames.h5") as file:
    assert np.array_equal(file["a"][...], data)
