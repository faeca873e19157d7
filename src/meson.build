src_include = include_directories('.', '../include')
threads = dependency('threads')

subdir('core')
subdir('codec')
subdir('plugin')
subdir('cli')
