plugin_sources += files(
  'converters.c', 'errors.c', 'host.c', 'inspect.c',
  'lock.c', 'lower.c', 'metadata.c', 'scratch.c', 'versions.c')
