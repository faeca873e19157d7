channels: [conda-forge, nodefaults]
dependencies:
  - hdf5=1.14.0=nompi*
