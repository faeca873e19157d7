src_include = include_directories('.', '../include')
threads = dependency('threads')

# What needs no HDF5, for the plugin, the command and the unit tests.
core = declare_dependency(include_directories: src_include, link_with: static_library('core',
  'base/buffer.c', 'base/memory.c', 'base/place.c', 'base/table.c', 'base/text.c',
  'report/advice.c', 'report/counters.c', 'report/json.c', 'report/options.c', 'report/publish.c',
  'report/report.c', 'report/summary.c',
  'log/bitmap.c', 'log/box.c', 'log/lattice.c', 'log/log.c', 'log/piece.c', 'log/tiles.c',
  include_directories: src_include, gnu_symbol_visibility: 'hidden'))
cuda = declare_dependency(dependencies: [core, threads, dependency('dl')],
  link_with: static_library('cuda_calls', 'gpu/copy.c', 'gpu/driver.c', 'gpu/pointer.c',
    'gpu/staging.c', dependencies: core, gnu_symbol_visibility: 'hidden'))

subdir('codec')
plugin_sources = []
subdir('host')
subdir('defer')
subdir('mpi')
subdir('vol')
subdir('plugin')
subdir('cli')
