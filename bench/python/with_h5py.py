"""Workloads that write through h5py."""

from contextlib import AbstractContextManager

import h5py
import numpy as np
from support import main, rng, scaled, timed, weather


def output(**options: str) -> AbstractContextManager[h5py.File]:
    return timed(h5py.defs, h5py.File, **options)


def case01_lzf_frames() -> None:
    """After https://github.com/h5py/h5py/issues/66"""
    frames = rng.integers(0, 16, (scaled(24), 640, 640), dtype="u2")
    with output() as file:
        stack = file.create_dataset("a", (1000, 640, 640), "u2", compression="lzf")
        for i, frame in enumerate(frames):
            stack[i] = frame


def case02_resize_append() -> None:
    """After https://github.com/h5py/h5py/issues/1890"""
    rows = rng.random((scaled(15000), 8))
    with output() as file:
        table = file.create_dataset("a", (0, 8), "f8", maxshape=(None, 8), chunks=(512, 8))
        for i in range(len(rows)):
            table.resize(table.shape[0] + 1, axis=0)
            table[i:] = rows[i : i + 1]


def case03_tiny_chunks() -> None:
    """After https://github.com/h5py/h5py/issues/159"""
    blocks = rng.random((scaled(240), 500), dtype="f4")
    with output() as file:
        series = file.create_dataset("a", (0,), "f4", maxshape=(None,), chunks=(1,))
        for i, block in enumerate(blocks):
            series.resize(((i + 1) * len(block),))
            series[i * len(block) :] = block


def case09_swmr_flush() -> None:
    """After https://github.com/h5py/h5py/issues/980"""
    values = rng.random(scaled(6000), dtype="f4")
    chunk = min(1000, len(values))
    with output(libver="latest") as file:
        series = file.create_dataset("a", values.shape, "f4", chunks=(chunk,), compression="gzip")
        file.swmr_mode = True
        for i in range(len(values)):
            series[i : i + 1] = values[i : i + 1]
            series.flush()


def case12_reopen_gzip() -> None:
    rows = rng.integers(0, 99, (scaled(1000), 16)).astype("f4")
    with output() as file:
        file.create_dataset(
            "a", (0, 16), "f4", maxshape=(None, 16), chunks=(1024, 16), compression="gzip"
        )
        for i in range(len(rows)):
            file["a"].resize(i + 1, axis=0)
            file["a"][i:] = rows[i : i + 1]


def h5py_gzip_large() -> None:
    frames = weather(scaled(120), 180, 360)
    with output() as file:
        file.create_dataset("a", data=frames, compression="gzip", shuffle=True)


def h5py_slices() -> None:
    columns = rng.random((500, scaled(2000)))
    with output() as file:
        matrix = file.create_dataset("a", columns.shape[::-1], "f8")
        for i, column in enumerate(columns):
            matrix[:, i] = column


def h5py_fancy() -> None:
    batches = np.sort(rng.permutation(8 * scaled(2000)).reshape(-1, 8))
    rows = rng.random((batches.size, 64))
    with output() as file:
        matrix = file.create_dataset("a", rows.shape, "f8")
        for i, batch in enumerate(batches):
            matrix[batch] = rows[8 * i : 8 * i + 8]


def h5py_resize() -> None:
    frames = weather(scaled(64), 192, 384)
    with output() as file:
        stack = file.create_dataset(
            "a", (192, 384, 0), "f4", maxshape=(192, 384, None), chunks=(48, 96, 32)
        )
        for i, frame in enumerate(frames):
            stack.resize(i + 1, axis=2)
            stack[:, :, i] = frame


def write_items(items: np.ndarray, dtype: np.dtype) -> None:
    with output() as file:
        series = file.create_dataset("a", items.shape, dtype, chunks=True)
        for i, item in enumerate(items):
            series[i] = item


def h5py_compound() -> None:
    records = np.zeros(scaled(5000), [("id", "i8"), ("position", "f4", 3), ("energy", "f8")])
    records["id"] = np.arange(len(records))
    records["position"] = rng.random((len(records), 3))
    records["energy"] = rng.random(len(records))
    write_items(records, records.dtype)


def log_lines() -> list[str]:
    return [f"step {i}: residual {value:.3e}" for i, value in enumerate(rng.random(scaled(8000)))]


def h5py_strings() -> None:
    write_items(np.array(log_lines(), object), h5py.string_dtype())


def h5py_fixed_strings() -> None:
    write_items(np.array(log_lines(), "S40"), np.dtype("S40"))


main(
    case01_lzf_frames,
    case02_resize_append,
    case03_tiny_chunks,
    case09_swmr_flush,
    case12_reopen_gzip,
    h5py_gzip_large,
    h5py_slices,
    h5py_fancy,
    h5py_resize,
    h5py_compound,
    h5py_strings,
    h5py_fixed_strings,
)
