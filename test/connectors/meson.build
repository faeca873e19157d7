flaky = shared_library('flaky', 'flaky.c', dependencies: [hdf5, mpi])
flaky_env = test_env + {'HDF5_PLUGIN_PATH': plugin_dir + ':' + meson.current_build_dir()}
sanitized = get_option('b_sanitize') != 'none'

harness = declare_dependency(
  include_directories: ['.', src_include],
  dependencies: [hdf5, mpi, criterion, threads, test_support],
  link_with: [plugin, flaky,
    static_library('harness', 'harness.c', 'table.c', 'workload.c',
      c_args: '-DSCRATCH_ROOT="@0@"'.format(meson.current_build_dir()),
      include_directories: src_include, dependencies: [hdf5_headers, test_support])])

test('stacking', executable('stacking', 'stacking.c', dependencies: harness),
  env: flaky_env, suite: 'stacking', timeout: 120)
