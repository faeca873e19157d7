plugin_sources += files(
  'admit.c', 'caches.c',
  'conversion.c', 'dataset.c', 'drain.c', 'emit.c',
  'errand.c', 'file.c', 'forward.c', 'handle.c',
  'hold.c', 'inherit.c', 'io.c', 'mapped.c', 'path.c', 'profile.c', 'reports.c', 'room.c',
  'selection.c', 'shadow.c', 'transfer.c', 'union.c', 'workspace.c', 'write.c')
