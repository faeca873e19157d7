h5coalesce = disabler()
jansson = dependency('jansson', method: 'pkg-config',
  required: get_option('cli').disabled() ? get_option('cli') : false)
if not jansson.found()
  # The pkg-config of a conda environment does not see Debian's packages.
  jansson = cc.find_library('jansson', has_headers: 'jansson.h', required: get_option('cli'))
endif
summary('h5coalesce command', jansson.found(), bool_yn: true)
if not jansson.found()
  subdir_done()
endif

bin_to_prefix = ''
foreach _ : get_option('bindir').split('/')
  bin_to_prefix += '../'
endforeach

jansson_dir = jansson.type_name() == 'pkgconfig' ? jansson.get_variable('libdir') : ''
report_reader = declare_dependency(sources: files('read_report.c'), dependencies: [core, jansson])
h5coalesce = executable('h5coalesce', 'main.c', 'environment.c', 'run.c', 'spawn.c', 'diagnose.c',
  c_args: [
    '-DINSTALLED_PLUGIN_DIR="@0@"'.format(bin_to_prefix / plugin_install_dir),
    '-DBUILT_HDF5_PLUGIN_DIR=' + cc.get_define('H5_DEFAULT_PLUGINDIR',
      prefix: '#include <H5pubconf.h>', dependencies: hdf5_headers)],
  dependencies: report_reader,
  install: true, install_rpath: jansson_dir.startswith('/usr/lib') ? '' : jansson_dir)
install_man('h5coalesce.1')
