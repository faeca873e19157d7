core = declare_dependency(include_directories: src_include,
  link_with: static_library('core',
    'memory.c',
    include_directories: src_include, gnu_symbol_visibility: 'hidden'))
