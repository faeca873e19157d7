# Run by hand, over connectors that are installed elsewhere: see docs/stacking.md.
if mpi.found()
  executable('stacking', 'stacking.c', dependencies: [hdf5, mpi, test_support])
endif
