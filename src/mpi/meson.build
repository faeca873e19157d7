plugin_sources += files(
  'collective.c', 'company.c', 'compressed.c', 'examine.c', 'exchange.c', 'gather.c', 'hull.c',
  'journal.c', 'library.c', 'lock.c', 'operations.c', 'overlay.c', 'replay.c', 'routes.c', 'runs.c',
  'settle.c', 'shared.c', 'vote.c', 'window.c')
