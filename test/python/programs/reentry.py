"""Usage: reentry.py CASE... A file object's write() calls h5py, or runs the garbage collector.

Each case checks its own results, and prints whether its hook ran inside write().
"""

import gc
import io
import sys
import time

import h5py
import numpy as np

ROWS = 100
TABLE = np.arange(ROWS * 20).reshape(ROWS, 20)


class Storage(io.BytesIO):
    """Like most file objects, it has one position, which a nested call would move."""

    hook = None
    writing = False
    nested_calls = 0

    def seek(self, *arguments):
        self.nested_calls += self.writing
        return super().seek(*arguments)

    def write(self, data):
        self.writing = True
        self.run_hook()
        self.writing = False
        return super().write(data)

    def run_hook(self):
        hook, self.hook = self.hook, None
        if hook:
            hook()

    def hooked(self, call, hook):
        """The connector moves the moment of a write, so the hook runs afterwards if need be."""
        self.hook = hook
        call()
        print("after" if self.hook else "inside")
        self.run_hook()
        assert self.nested_calls == 0


def filled(file, *names):
    datasets = [file.create_dataset(name, TABLE.shape, "i4") for name in names]
    for row in range(ROWS):
        for dataset in datasets:
            dataset[row] = TABLE[row]
    return datasets


def check(source, *names, expected=TABLE):
    with h5py.File(source) as file:
        for name in names:
            np.testing.assert_array_equal(file[name], expected)


def abandon(*objects):
    """Once the caller has dropped them, only the collector can close these."""
    cycle = [*objects]
    cycle.append(cycle)


def another_file_is_read_and_written():
    storage, seen = Storage(), []
    with h5py.File("other.h5", "w") as other, h5py.File(storage, "w") as file:
        (values,) = filled(other, "values")
        (rows,) = filled(file, "rows")

        def use():
            seen.append(values[50])
            values[50] = -1

        storage.hooked(file.flush, use)
        np.testing.assert_array_equal(rows, TABLE)
    np.testing.assert_array_equal(seen, [TABLE[50]])
    expected = TABLE.copy()
    expected[50] = -1
    check("other.h5", "values", expected=expected)
    check(storage, "rows")


def a_dataset_of_another_file_is_collected():
    storage = Storage()
    with h5py.File("other.h5", "w") as other, h5py.File(storage, "w") as file:
        abandon(*filled(other, "values"))
        (rows,) = filled(file, "rows")
        storage.hooked(file.flush, gc.collect)
        assert h5py.h5f.get_obj_count(other.id, h5py.h5f.OBJ_DATASET) == 0
        np.testing.assert_array_equal(rows, TABLE)
    check("other.h5", "values")
    check(storage, "rows")


def datasets_of_another_file_are_collected_as_the_file_closes():
    """A flush of the whole file would be walking their identifiers at that moment."""
    storage = Storage()
    with h5py.File("other.h5", "w") as other:
        files = [h5py.File(storage, "w")]
        rows = files[0].create_dataset("rows", (2 * ROWS, 20), "i4", chunks=(2 * ROWS, 20))
        abandon(*(other.create_dataset(name, (4,), "i4") for name in "abc"))
        for row in range(ROWS):
            rows[row] = TABLE[row]
        storage.hooked(files.clear, gc.collect)
        np.testing.assert_array_equal(rows[:ROWS], TABLE)


def collect_in_a_query(choose_survivors):
    """Natively the query writes nothing. The connector drains "first", and then "second"."""
    storage = Storage()
    with h5py.File(storage, "w") as file:
        datasets = filled(file, "first", "second")
        survivors = choose_survivors(file, *datasets)
        abandon(*datasets)
        del datasets
        storage.hooked(file.id.get_filesize, gc.collect)
        assert h5py.h5f.get_obj_count(file.id, h5py.h5f.OBJ_DATASET) == len(survivors)
        for dataset in survivors:
            np.testing.assert_array_equal(dataset, TABLE)
    check(storage, "first", "second")


def another_dataset_of_the_draining_file_is_collected():
    collect_in_a_query(lambda file, first, second: [first])


def the_last_handle_of_the_draining_dataset_is_collected():
    collect_in_a_query(lambda file, first, second: [second])


def one_of_two_handles_of_the_draining_dataset_is_collected():
    collect_in_a_query(lambda file, first, second: [file["first"], second])


def collect_the_file_in(write_elsewhere):
    storage = Storage()
    with h5py.File("other.h5", "w") as other:
        values = other.create_dataset("values", data=TABLE, dtype="i4")
        file = h5py.File(storage, "w")
        abandon(file, *filled(file, "rows"))
        del file
        storage.hooked(lambda: write_elsewhere(values), gc.collect)
        assert h5py.h5f.get_obj_count(types=h5py.h5f.OBJ_FILE) == 1
    check("other.h5", "values")
    check(storage, "rows")


def the_file_is_collected_as_the_budget_drains_it():
    def fill_the_budget(values):
        for row in [*range(0, ROWS, 10)][::-1] * 20:
            values[row : row + 10] = TABLE[row : row + 10]

    collect_the_file_in(fill_the_budget)


def the_file_is_collected_as_max_age_drains_it():
    def write_later(values):
        time.sleep(0.25)
        values[0] = TABLE[0]

    collect_the_file_in(write_later)


gc.disable()
for case in sys.argv[1:]:
    globals()[case]()
