# HDF5 comes first: it and Criterion both load a libssh2, and HDF5's may be the newer.
scenarios = executable('scenarios',
  'compression.c', 'conversions.c', 'errors.c', 'lifetimes.c', 'logging.c', 'merging.c',
  'observers.c', 'passthrough.c', 'reentry.c', 'support.c', 'transfers.c',
  include_directories: src_include, link_with: plugin,
  dependencies: [hdf5, mpi, criterion, threads, test_support,
                 dependency('zlib'), cc.find_library('m')])

# UCX, which some MPI builds of HDF5 load, takes 0.4 s to start in each test's process.
scenarios_env = test_env + {'UCX_MEM_EVENTS': 'no'}
test('scenarios', scenarios, env: scenarios_env, suite: 'scenarios', timeout: 600)
test('scenarios, natively', scenarios, env: scenarios_env + {'SCENARIOS_NATIVE': '1'},
  suite: 'scenarios', timeout: 600)
