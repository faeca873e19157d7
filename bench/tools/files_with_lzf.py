"""Runs the `files` tool inside a process in which h5py has registered its lzf filter.

Usage: files_with_lzf.py LIBRARY ARGUMENT...
"""

import ctypes
import importlib
import os
import sys

importlib.import_module("h5py")
arguments = [os.fsencode(argument) for argument in sys.argv[1:]]
vector = (ctypes.c_char_p * len(arguments))(*arguments)
sys.exit(ctypes.CDLL(sys.argv[1]).main(len(arguments), vector))
