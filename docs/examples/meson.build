# A parallel HDF5's header includes mpi.h.
if hdf5_parallel and not mpi.found()
  frames_example = disabler()
  api_example = disabler()
  subdir_done()
endif
frames_example = executable('frames', 'frames.c', dependencies: [hdf5, mpi])
