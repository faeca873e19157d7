plugin_sources += files(
  'errors.c', 'host.c', 'inspect.c',
  'lower.c', 'scratch.c', 'versions.c')
