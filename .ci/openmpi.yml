channels: [conda-forge, nodefaults]
dependencies:
  - hdf5=2.*=mpi_openmpi*
  - libdeflate
  - jansson
  - meson
  - ninja
  - pkg-config
