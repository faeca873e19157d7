"""What the Python workloads share. Their command line and output are those of the C programs."""

import ctypes
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

File = TypeVar("File")

H5F_OBJ_FILE = 0x01
H5F_OBJ_ALL = 0x1F

rng = np.random.default_rng(7)


def scaled(count: int) -> int:
    scale = float(sys.argv[3]) if len(sys.argv) > 3 else 1
    return max(1, round(count * scale))


def weather(frames: int, rows: int, columns: int) -> NDArray[np.float32]:
    """Temperatures on a globe: drifting waves and sensor noise, to 1/256 of a kelvin."""
    frame, row, column = np.ogrid[:frames, :rows, :columns]
    kelvin = 245 + (50 + 6 * np.sin(0.05 * column + 0.13 * frame)) * np.sin(np.pi * row / rows)
    kelvin += 0.2 * rng.random(kelvin.shape)
    values: NDArray[np.float32] = (np.floor(kelvin * 256) / 256).astype(np.float32)
    return values


def connector_of_open_file(hdf5: ctypes.CDLL) -> str:
    file = ctypes.c_int64()
    name = ctypes.create_string_buffer(64)
    hdf5.H5Fget_obj_ids(
        ctypes.c_int64(H5F_OBJ_ALL), H5F_OBJ_FILE, ctypes.c_size_t(1), ctypes.byref(file)
    )
    hdf5.H5VLget_connector_name(file, name, ctypes.c_size_t(len(name)))
    return name.value.decode()


@contextmanager
def timed(
    extension: ModuleType, create: Callable[..., AbstractContextManager[File]], **options: Any
) -> Iterator[File]:
    """Times the output file from creation through close. `extension` links the HDF5 in use."""
    hdf5 = ctypes.CDLL(extension.__file__)
    hdf5.H5open()
    path = str(Path(sys.argv[2]) / "0.h5")
    start = time.perf_counter()
    with create(path, "w", **options) as file:
        connector = connector_of_open_file(hdf5)
        yield file
    print(f"seconds={time.perf_counter() - start:.6f} connector={connector}")


def main(*workloads: Callable[[], None]) -> None:
    by_name = {workload.__name__: workload for workload in workloads}
    if len(sys.argv) < 3 or sys.argv[1] not in by_name:
        sys.exit(f"usage: {sys.argv[0]} WORKLOAD DIRECTORY [SCALE]\nworkloads: {' '.join(by_name)}")
    by_name[sys.argv[1]]()
