src_include = include_directories('.', '../include')
threads = dependency('threads')

subdir('core')
subdir('codec')
subdir('cuda')
subdir('plugin')
subdir('cli')
