# A static libdeflate is linked in and hidden, if it can go into a shared object. Conda has only a
# shared one: then a private copy is installed, which the plugin finds through
# `install_rpath: codec_rpath`. Either way the installed tree can move.
deflate_dirs = hdf5_root == '' ? [] : [hdf5_root / 'lib']
deflate = cc.find_library('deflate', static: true, required: false)
deflate_link_args = ['-Wl,--exclude-libs,libdeflate.a']
codec_rpath = ''
if not (deflate.found() and cc.links('''#include <libdeflate.h>
    size_t use(void) { return libdeflate_zlib_compress(libdeflate_alloc_compressor(1), 0, 0, 0, 0); }
    ''', name: 'static libdeflate in a shared object', dependencies: deflate,
    args: ['-shared', '-fPIC'] + deflate_link_args))
  deflate_link_args = []
  deflate = dependency('libdeflate', required: hdf5_root == '')
  if deflate.found()
    deflate_dirs = [deflate.get_variable('libdir')]
  else
    deflate = declare_dependency(compile_args: ['-isystem', hdf5_root / 'include'],
      dependencies: cc.find_library('deflate', dirs: deflate_dirs))
  endif
  # One that is not there is in a folder of the system's, where the loader finds it.
  deflate_file = deflate_dirs[0] / 'libdeflate.so.0'
  if import('fs').exists(deflate_file)
    import('fs').copyfile(deflate_file, install: true,
      install_dir: get_option('libdir') / 'h5coalesce')
    codec_rpath = '$ORIGIN/../../h5coalesce'
  endif
endif

codec = declare_dependency(dependencies: [core, threads], link_args: deflate_link_args,
  link_with: static_library('codec',
    'compressors.c', 'encoder.c', 'filters.c', 'pipeline.c', 'workers.c',
    dependencies: [core, threads, deflate], gnu_symbol_visibility: 'hidden'))
