channels: [conda-forge, nodefaults]
dependencies:
  - hdf5=1.14.6=nompi*
  - python=3.12
  - h5py
  - netcdf4
  - pandas
  - pytables
  - pytest
  - patchelf
  - libdeflate
  - jansson
  - meson
  - ninja
  - pkg-config
