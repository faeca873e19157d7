plugin_sources += files('connector.c', 'entry.c', 'instance.c')
plugin_dependencies = [hdf5_headers, core, codec, cuda, threads, cc.find_library('dl')]
# HDF5 fixes the callbacks' parameters, and initializers leave members at zero on purpose.
plugin_args = ['-Wno-unused-parameter', '-Wno-missing-field-initializers']

# HDF5 unloads plugins as it closes, but fork handlers and the report outlive that.
plugin = shared_library('h5coalesce', plugin_sources,
  c_args: plugin_args, dependencies: plugin_dependencies, gnu_symbol_visibility: 'hidden',
  link_args: ['-Wl,-z,nodelete', '-Wl,-Bsymbolic',
              '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  install: true, install_dir: plugin_install_dir, install_rpath: codec_rpath)
plugin_dir = meson.current_build_dir()

install_headers('../../include/h5coalesce.h')
import('pkgconfig').generate(name: 'h5coalesce',
  description: 'An HDF5 connector that buffers and merges writes; link your own HDF5 too',
  variables: {'plugindir': '${prefix}' / plugin_install_dir},
  libraries: ['-L${plugindir}', '-Wl,-rpath,${plugindir}', '-lh5coalesce'])
