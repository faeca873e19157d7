channels: [conda-forge, nodefaults]
dependencies:
  - hdf5=2.*=nompi*
  - python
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
