"""Lets one process run all of a module's programs, as starting Python costs more than they do."""

import json

import numpy as np


def random(shape, dtype="f4"):
    return np.random.default_rng(7).integers(1, 99, shape).astype(dtype)


def run_all(programs):
    """Each program writes the file of its own name, and may return what it observed."""
    print(json.dumps({program.__name__: program(program.__name__) for program in programs}))
