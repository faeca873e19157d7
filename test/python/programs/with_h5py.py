import hashlib

import h5py
import numpy as np
from runner import random, run_all


def lzf_frames(path):
    with h5py.File(path, "w") as f:
        stack = f.create_dataset("a", (200, 64, 64), "u2", compression="lzf")
        for i, frame in enumerate(random((40, 64, 64), "u2")):
            stack[i] = frame


def resize_and_append(path):
    with h5py.File(path, "w") as f:
        rows = f.create_dataset("a", (0, 8), "f8", maxshape=(None, 8), chunks=(512, 8))
        for i, row in enumerate(random((1200, 8), "f8")):
            rows.resize(i + 1, axis=0)
            rows[i:] = row
        return rows.shape


def reopen_and_append(path):
    with h5py.File(path, "w") as f:
        f.create_dataset("a", (0, 16), "f4", maxshape=(None, 16), chunks=(64, 16), compression=4)
        for i, row in enumerate(random((150, 16))):
            f["a"].resize(i + 1, axis=0)
            f["a"][i:] = row


def every_filter(path):
    with h5py.File(path, "w") as f:
        for dtype in ("<f4", ">i8", "u1"):
            frames = f.create_dataset(
                dtype,
                (50, 33, 41),
                dtype,
                chunks=(16, 16, 32),
                compression="gzip",
                shuffle=True,
                fletcher32=True,
                fillvalue=5,
            )
            for i, frame in enumerate(random((45, 33, 41), dtype)):
                frames[i] = frame


def large_gzip(path):
    with h5py.File(path, "w") as f:
        f.create_dataset("a", data=random((700, 1000)), chunks=(128, 256), compression=1)


def tiny_chunks(path):
    with h5py.File(path, "w") as f:
        values = f.create_dataset("a", (0,), "f4", maxshape=(None,), chunks=(1,))
        for i, block in enumerate(random((6, 500))):
            values.resize((500 * (i + 1),))
            values[500 * i :] = block


def swmr_flushes(path):
    with h5py.File(path, "w", libver="latest") as f:
        values = f.create_dataset("a", (200,), "f4", chunks=(64,), compression="gzip")
        f.swmr_mode = True
        for i, value in enumerate(random(200)):
            values[i] = value
            values.flush()


def fancy_indexing(path):
    seen = hashlib.sha256()
    with h5py.File(path, "w") as f:
        grid = f.create_dataset("a", (40, 50), ">i4", chunks=(7, 9), fillvalue=-1)
        for i in range(30):
            grid[i, ::3] = i
            grid[[1, 5, 30], i] = [i, 2 * i, 3 * i]
            grid[np.arange(2000).reshape(40, 50) % 97 == i] = -i
            grid[i : i + 4, 10:20] = random(10)
            if i % 10 == 9:
                seen.update(grid[...].tobytes())
    return seen.hexdigest()


def fields_and_strings(path):
    record = np.dtype([("id", "i4"), ("energy", "f8"), ("tag", "S5")])
    with h5py.File(path, "w") as f:
        records = f.create_dataset("records", (60,), record, chunks=(16,))
        names = f.create_dataset("namés", (60,), h5py.string_dtype())
        for i in range(60):
            records[i] = (i, 0.5, b"t%d" % i)
            records[i // 2, "energy"] = i * 1.5
            names[i] = "é" * i
            records.attrs["count"] = i
        return records.id.get_storage_size()


def append_mode(path):
    for start in (0, 20):
        with h5py.File(path, "a") as f:
            values = f.require_dataset("a", (40,), "i8")
            for i in range(start, start + 20):
                values[i] = i


def left_open(path):
    global still_open
    still_open = h5py.File(path, "w", libver="latest")
    rows = still_open.create_dataset(
        "a", (100, 8), "f4", maxshape=(None, 8), chunks=(16, 8), compression="gzip"
    )
    for i, row in enumerate(random((100, 8))):
        rows[i] = row


def raised(call):
    try:
        call()
    except Exception as error:
        return [type(error).__name__, getattr(error, "errno", None)]
    raise AssertionError("the call did not fail")


def exceptions(path):
    with open("text", "w") as text:
        text.write("not HDF5")
    with h5py.File(path, "w") as f:
        values = f.create_dataset("a", (20,), "i4", maxshape=(30,), chunks=(8,))
        for i in range(20):
            values[i] = i
        calls = [
            lambda: h5py.File("missing"),
            lambda: h5py.File("missing", "r+"),
            lambda: h5py.File("missing/folder", "w"),
            lambda: h5py.File("text"),
            lambda: h5py.File("text", "a"),
            lambda: h5py.File("text", "x"),
            lambda: h5py.File(path, "w"),
            lambda: f["missing"],
            lambda: f.create_group("a"),
            lambda: f.create_dataset("a", (1,), "i4"),
            lambda: f.move("missing", "b"),
            lambda: values.attrs["missing"],
            lambda: values.resize((31,)),
            lambda: values.write_direct(np.array([b"text"]), dest_sel=np.s_[:1]),
            lambda: values.id.write(h5py.h5s.create_simple((3,)), values.id.get_space(), random(3)),
        ]
        seen = [raised(call) for call in calls]
    with h5py.File(path) as f:
        return [
            *seen,
            raised(lambda: f["a"].__setitem__(0, 1)),
            raised(lambda: f["a"].resize((25,))),
        ]


run_all(
    [
        lzf_frames,
        resize_and_append,
        reopen_and_append,
        every_filter,
        large_gzip,
        tiny_chunks,
        swmr_flushes,
        fancy_indexing,
        fields_and_strings,
        append_mode,
        left_open,
        exceptions,
    ]
)
