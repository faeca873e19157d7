# A program gets only the objects that it uses, so it need not link HDF5 or the plugin.
test_support = declare_dependency(include_directories: '.',
  link_with: static_library('test_support',
    'check.c', 'child.c', 'connector.c', 'error_stack.c', 'hook.c', 'hooked_driver.c',
    'hooked_filter.c', 'scratch.c',
    include_directories: src_include, dependencies: hdf5_headers))
