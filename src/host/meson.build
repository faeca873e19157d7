plugin_sources += files(
  'errors.c', 'host.c', 'lower.c', 'scratch.c', 'versions.c')
