project('vol-coalesce', 'c', version: '0.2.0', meson_version: '>=1.0',
  default_options: ['c_std=c11', 'buildtype=release', 'debug=true', 'warning_level=2',
                    'b_ndebug=if-release', 'libdir=lib', 'pkgconfig.relocatable=true'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-DCOALESCE_VERSION="@0@"'.format(meson.project_version()),
  language: 'c')

hdf5_root = get_option('hdf5_root')
if hdf5_root == ''
  hdf5 = dependency('hdf5', language: 'c', version: '>=1.14', required: false)
else
  in_lib64 = import('fs').exists(hdf5_root / 'lib64/libhdf5.so')
  hdf5_libdir = hdf5_root / (in_lib64 ? 'lib64' : 'lib')
  hdf5 = declare_dependency(
    compile_args: ['-isystem', hdf5_root / 'include'],
    link_args: ['-Wl,-rpath,' + hdf5_libdir],
    dependencies: cc.find_library('hdf5', dirs: hdf5_libdir, required: false))
endif
# The plugin takes HDF5's headers only: it binds to whichever library loads it.
hdf5_headers = hdf5.partial_dependency(compile_args: true, includes: true)
hdf5_header_version = cc.get_define('H5_VERSION', dependencies: hdf5_headers,
  prefix: '#if __has_include(<H5pubconf.h>)\n#include <H5pubconf.h>\n#endif').strip('"')
if not hdf5_header_version.version_compare('>=1.14')
  error('found no HDF5 1.14 or later: pass its prefix as -Dhdf5_root=DIR')
endif
hdf5_parallel = cc.has_header_symbol('H5pubconf.h', 'H5_HAVE_PARALLEL', dependencies: hdf5_headers)

# Only tests and benchmarks link MPI. The plugin finds it at run time.
mpi = dependency('', required: false)
mpiexec = disabler()
if hdf5_parallel
  if hdf5_root != '' and import('fs').exists(hdf5_root / 'include/mpi.h')
    mpi = cc.find_library('mpi', dirs: hdf5_libdir, required: false)
  else
    # A parallel HDF5's headers include mpi.h.
    mpi = dependency('mpi', language: 'c', required: false)
    hdf5_headers = declare_dependency(
      dependencies: [hdf5_headers, mpi.partial_dependency(compile_args: true, includes: true)])
    hdf5 = declare_dependency(dependencies: [hdf5, hdf5_headers])
  endif
  mpiexec = find_program('mpiexec', dirs: hdf5_root == '' ? [] : [hdf5_root / 'bin'],
    required: false, disabler: true)
endif

plugin_install_dir = get_option('libdir') / 'hdf5' / 'plugin'

subdir('src')
subdir('docs/examples')
if not get_option('tests').disabled()
  subdir('test')
endif
if not get_option('bench').disabled()
  subdir('bench')
endif
