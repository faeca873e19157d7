core = declare_dependency(include_directories: src_include,
  link_with: static_library('core',
    'advice.c', 'counters.c', 'options.c', 'report.c', 'report_json.c', 'report_publish.c',
    'summary.c', 'text.c',
    'bitmap.c', 'box.c', 'buffer.c', 'lattice.c', 'log.c', 'memory.c', 'piece.c', 'place.c',
    'table.c', 'tiles.c',
    include_directories: src_include, gnu_symbol_visibility: 'hidden'))
