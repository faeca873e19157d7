"""Usage: libraries.py LIBHDF5...  Loads each privately. They write 200 numbers to N.h5 in turn.

With ASK_SIZE set, each calls H5Fget_filesize halfway.
"""

import ctypes
import os
import sys
from ctypes import byref, c_int64


class Writer:
    def __init__(self, library, path):
        self.library = ctypes.CDLL(library, mode=ctypes.RTLD_LOCAL)
        self.call("H5open")
        self.type = c_int64.in_dll(self.library, "H5T_NATIVE_INT64_g").value
        self.file = self.create("H5Fcreate", path.encode(), 2, 0, 0)
        self.space = self.create("H5Screate_simple", 1, byref(c_int64(200)), None)
        self.one = self.create("H5Screate_simple", 1, byref(c_int64(1)), None)
        self.dataset = self.create("H5Dcreate2", self.file, b"rows", self.type, self.space, 0, 0, 0)

    def call(self, name, *arguments, result=ctypes.c_int):
        function = getattr(self.library, name)
        function.restype = result
        value = function(*(c_int64(x) if isinstance(x, int) else x for x in arguments))
        if value < 0:
            sys.exit(f"{name} failed")
        return value

    def create(self, name, *arguments):
        return self.call(name, *arguments, result=c_int64)

    def write(self, index):
        if index == 100 and "ASK_SIZE" in os.environ:
            self.call("H5Fget_filesize", self.file, byref(c_int64()))
        number = byref(c_int64(index))
        self.call("H5Sselect_hyperslab", self.space, 0, number, None, byref(c_int64(1)), None)
        self.call("H5Dwrite", self.dataset, self.type, self.one, self.space, 0, number)

    def close(self):
        self.call("H5Dclose", self.dataset)
        self.call("H5Fclose", self.file)


writers = [Writer(library, f"{number}.h5") for number, library in enumerate(sys.argv[1:])]
for index in range(200):
    for writer in writers:
        writer.write(index)
for writer in writers:
    writer.close()
