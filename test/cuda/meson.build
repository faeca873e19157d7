# The programs load libcuda.so.1 at run time, so LD_LIBRARY_PATH picks the stand-in or a real one.
standin = shared_library('cuda', 'standin.c', soversion: 1, include_directories: src_include,
  dependencies: threads)
standin_env = test_env + {'LD_LIBRARY_PATH': meson.current_build_dir()}
gpu = declare_dependency(include_directories: src_include,
  dependencies: [test_support, dependency('dl')],
  link_with: static_library('gpu', 'gpu.c', include_directories: src_include,
    dependencies: test_support))

test('cuda driver', executable('test_cuda_driver', 'driver.c', dependencies: [cuda, gpu, criterion]),
  env: standin_env, depends: standin, suite: 'cuda', timeout: 120)

# HDF5 comes before Criterion so that its newer libssh2 is the one that gets loaded.
gpu_files = declare_dependency(sources: 'support.c', dependencies: [hdf5, mpi, gpu], link_with: plugin)
test('cuda transfers',
  executable('test_cuda', 'random.c', 'transfers.c', dependencies: [gpu_files, criterion]),
  env: standin_env, depends: standin, suite: 'cuda', timeout: 300)
executable('gpu_bench', 'bench.c', dependencies: gpu_files)

if mpi.found()
  # MPI itself leaks, and MPICH's UCX module reads past a buffer as it starts.
  sanitizer_env = sanitized ? {'ASAN_OPTIONS': 'detect_leaks=0', 'MPIR_CVAR_CH4_NETMOD': 'ofi'} : {}
  test('cuda parallel', mpiexec,
    args: ['-n', '2', executable('test_cuda_parallel', 'parallel.c', dependencies: gpu_files)],
    env: standin_env + sanitizer_env, depends: standin, suite: ['cuda', 'mpi'],
    timeout: 300, is_parallel: false)
endif
