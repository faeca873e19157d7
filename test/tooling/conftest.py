import os

import pytest


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test starts in an empty folder, outside any job, with no connector selected."""
    for name in list(os.environ):
        if name.startswith(("HDF5_", "CONDA_", "SLURM_", "PBS_", "LSB_", "FLUX_", "PMI")):
            monkeypatch.delenv(name)
    # Meson points it at the build tree, which would hide a wrong run-time search path.
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    monkeypatch.chdir(tmp_path)
