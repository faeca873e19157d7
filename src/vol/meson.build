plugin_sources += files(
  'attribute.c', 'barrier.c', 'blob.c', 'data.c', 'dataset.c', 'datatype.c', 'device.c',
  'device_entry.c', 'device_pieces.c', 'file.c',
  'group.c', 'info.c', 'link.c', 'object.c', 'open.c', 'process.c', 'token.c', 'wrap.c')
