plugin_sources += files(
  'collective.c', 'hull.c', 'journal.c', 'library.c', 'mpi_file.c', 'overlay.c', 'settle.c', 'shared.c',
  'vote.c')
