"""Usage: processes.py CASE. Programs that fork, or map a dataset. Each checks its own results."""

import multiprocessing
import sys
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np

FORK = multiprocessing.get_context("fork")
ROWS = 100
NUMBERS = np.arange(ROWS)
TABLE = np.arange(ROWS * 30).reshape(ROWS, 30)
SELECTIONS = [..., np.s_[7], np.s_[5:90:7, ::4], np.s_[[3, 50, 99]], TABLE % 17 == 0, np.s_[0:0]]
inherited = {}


def prepare():
    with h5py.File("a.h5", "w") as file:
        file["numbers"] = np.zeros(ROWS)


def fill(file):
    for i in NUMBERS:
        file["numbers"][i] = i


def in_worker(function, *arguments):
    worker = FORK.Process(target=function, args=arguments)
    worker.start()
    worker.join()
    assert worker.exitcode == 0


def use_hdf5_in_a_thread():
    """Returns the pool, whose thread lives on."""
    pool = ThreadPoolExecutor(1)
    pool.submit(lambda: h5py.File("other.h5", "w").close()).result()
    return pool


def write_tables(file):
    file.create_dataset("contiguous", TABLE.shape, ">i2")
    file.create_dataset(
        "gzip", TABLE.shape, "i4", chunks=(16, 16), compression="gzip", fillvalue=-1
    )
    grown = file.create_dataset("grown", (0, 5), "f8", maxshape=(None, None), chunks=(8, 8))
    for row in range(ROWS):
        grown.resize((row + 1, 30))
        for name in "contiguous", "gzip", "grown":
            file[name][row] = TABLE[row]
    return grown


def check_tables(file):
    for name in "contiguous", "gzip", "grown":
        assert file[name].shape == TABLE.shape
        for selection in SELECTIONS:
            np.testing.assert_array_equal(file[name][selection], TABLE[selection])
        np.testing.assert_array_equal(file[name].astype("f4")[...], TABLE)


def check_inherited(_):
    check_tables(inherited["file"])
    np.testing.assert_array_equal(inherited["file"]["numbers"], NUMBERS)


def workers_read_what_a_threaded_parent_wrote():
    prepare()
    with use_hdf5_in_a_thread(), h5py.File("a.h5", "r+") as file:
        inherited["file"], inherited["open"] = file, write_tables(file)
        fill(file)
        with FORK.Pool(2) as pool:
            pool.map(check_inherited, range(4))
    with h5py.File("a.h5") as file:
        check_tables(file)


def fill_and_leave_open():
    inherited["file"] = h5py.File("a.h5", "r+")
    fill(inherited["file"])


def a_worker_closes_only_its_datasets():
    prepare()
    in_worker(fill_and_leave_open)
    with h5py.File("a.h5") as file:
        np.testing.assert_array_equal(file["numbers"], NUMBERS)


def a_worker_is_the_first_to_open_a_file():
    in_worker(prepare)
    in_worker(fill_and_leave_open)
    with h5py.File("a.h5", "r+") as file:
        np.testing.assert_array_equal(file["numbers"], NUMBERS)
        fill(file)


def a_worker_writes_to_its_parents_new_file():
    with h5py.File("a.h5", "w") as file:
        file["numbers"] = np.zeros(ROWS)
        in_worker(fill, file)
    with h5py.File("a.h5") as file:
        np.testing.assert_array_equal(file["numbers"], NUMBERS)


def mapped(offset):
    return np.memmap("a.h5", "f8", "r", offset, (ROWS,))


def a_map_sees_later_writes():
    prepare()
    with h5py.File("a.h5") as file:
        view = mapped(file["numbers"].id.get_offset())
    with h5py.File("a.h5", "r+") as file:
        fill(file)
        np.testing.assert_array_equal(view, NUMBERS)


def a_map_sees_earlier_writes():
    def check(_, dataset):
        np.testing.assert_array_equal(mapped(dataset.id.get_offset()), NUMBERS)

    for inside_an_iteration in False, True:
        prepare()
        with h5py.File("a.h5", "r+") as file:
            fill(file)
            if inside_an_iteration:
                file.visititems(check)
            else:
                check(None, file["numbers"])


def a_map_of_a_chunk_sees_later_writes():
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("numbers", data=np.zeros(ROWS), chunks=(ROWS,), maxshape=(None,))
        file.flush()
        view = mapped(file["numbers"].id.get_chunk_info(0).byte_offset)
        fill(file)
        np.testing.assert_array_equal(view, NUMBERS)


def overwrite_a_row(file):
    try:
        file["contiguous"][3] = TABLE[3]
    except OSError as error:
        print(error)


def a_worker_writes_over_what_its_parent_buffered():
    with use_hdf5_in_a_thread(), h5py.File("a.h5", "w") as file:
        write_tables(file)
        in_worker(overwrite_a_row, file)
    with h5py.File("a.h5") as file:
        check_tables(file)


globals()[sys.argv[1]]()
