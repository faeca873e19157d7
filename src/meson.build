src_include = include_directories('.', '../include')
threads = dependency('threads')

subdir('core')
subdir('codec')
subdir('cuda')
plugin_sources = []
subdir('host')
subdir('defer')
subdir('mpi')
subdir('vol')
subdir('plugin')
subdir('cli')
