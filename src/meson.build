src_include = include_directories('.', '../include')
threads = dependency('threads')

# What needs no HDF5, for the plugin, the command and the unit tests.
core = declare_dependency(include_directories: src_include, link_with: static_library('core',
  'base/buffer.c', 'base/inodes.c', 'base/memory.c', 'base/proc.c', 'base/table.c', 'base/text.c',
  'report/advice.c', 'report/counters.c', 'report/destination.c', 'report/json.c',
  'report/options.c', 'report/publish.c', 'report/report.c', 'report/summary.c',
  'log/bitmap.c', 'log/box.c', 'log/lattice.c', 'log/log.c', 'log/piece.c', 'log/tiles.c',
  include_directories: src_include, gnu_symbol_visibility: 'hidden'))
cuda = declare_dependency(dependencies: [core, threads, dependency('dl')],
  link_with: static_library('cuda_calls', 'gpu/copy.c', 'gpu/driver.c', 'gpu/pointer.c',
    'gpu/staging.c', dependencies: core, gnu_symbol_visibility: 'hidden'))

subdir('codec')
plugin_sources = files(
  'host/converters.c', 'host/dxpl.c', 'host/errors.c', 'host/host.c', 'host/inspect.c',
  'host/lower.c', 'host/metadata.c', 'host/native.c', 'host/versions.c',
  'object/dataset.c', 'object/file.c', 'object/file_type.c', 'object/handle.c', 'object/history.c',
  'object/layout.c', 'object/mapped.c',
  'request/conversion.c', 'request/deliver.c', 'request/request.c', 'request/selection.c',
  'request/union.c',
  'store/fetch.c', 'store/io.c', 'store/shadow.c', 'store/store.c', 'store/workspace.c',
  'buffer/admit.c', 'buffer/budget.c', 'buffer/caches.c', 'buffer/drain.c', 'buffer/held.c',
  'buffer/inherit.c', 'buffer/lifetime.c', 'buffer/order.c', 'buffer/policy.c',
  'mpi/collective.c', 'mpi/communicator.c', 'mpi/compressed.c', 'mpi/examine.c', 'mpi/exchange.c',
  'mpi/footprint.c', 'mpi/gather.c', 'mpi/journal.c', 'mpi/library.c', 'mpi/operations.c',
  'mpi/overlay.c', 'mpi/policy.c', 'mpi/replay.c', 'mpi/shared.c', 'mpi/vote.c', 'mpi/window.c',
  'mpi/write_through.c',
  'route/transfer.c', 'route/twins.c',
  'gpu/entry.c', 'gpu/series.c', 'gpu/transfer.c',
  'vol/barrier.c', 'vol/dataset.c', 'vol/file.c', 'vol/group.c', 'vol/info.c', 'vol/link.c',
  'vol/object.c', 'vol/open.c', 'vol/plain.c', 'vol/process.c', 'vol/token.c', 'vol/wrap.c')
subdir('plugin')
subdir('cli')
