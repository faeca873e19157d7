# What scripts/demo and scripts/test use where no HDF5 1.14 or later is installed.
channels: [conda-forge, nodefaults]
dependencies:
  - hdf5=1.14.6=mpi_mpich*
  - libdeflate
  - jansson
  - meson
  - ninja
  - pkg-config
  # for the tests only
  - python=3.12
  - h5py=*=mpi_mpich*
  - mpi4py
  - netcdf4
  - pandas
  - pytables
  - pytest
  - pytest-mpi
  - patchelf
  - mypy
  - ruff
