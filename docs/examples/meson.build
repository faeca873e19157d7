# A parallel HDF5's header includes mpi.h, which a build of the plugin alone can do without.
if not hdf5_parallel or mpi.found()
  executable('frames', 'frames.c', dependencies: [hdf5, mpi])
  executable('api', 'api.c', dependencies: [hdf5, mpi], include_directories: src_include,
    link_with: plugin)
endif
