cuda = declare_dependency(dependencies: [core, threads, dependency('dl')],
  link_with: static_library('cuda_buffers', 'buffer.c', 'copy.c', 'driver.c', 'staging.c',
    dependencies: core, gnu_symbol_visibility: 'hidden'))
