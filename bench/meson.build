bench_dependencies = [hdf5, mpi, cc.find_library('m')]
host_libraries = hdf5_root == '' ? [] : [hdf5_root / 'lib']

bench_support = declare_dependency(
  link_with: static_library('support', 'programs/run.c', 'programs/data.c', 'programs/calls.c',
    dependencies: bench_dependencies),
  include_directories: 'programs',
  dependencies: bench_dependencies)
serial_main = files('programs/choose.c', 'programs/main.c')
mpi_main = files('programs/choose.c', 'programs/main_with_mpi.c')
serial_workloads = static_library('workloads', 'programs/serial.c', 'programs/patterns.c',
  'programs/shapes.c', 'programs/habits.c', 'programs/replicas.c', dependencies: bench_support)

bench_targets = [
  executable('serial', serial_main, link_with: serial_workloads, dependencies: bench_support),
  shared_module('fixed_seed', 'tools/fixed_seed.c'),
]
files_sources = files('tools/files.c', 'tools/digest.c', 'tools/rewrite.c')
bench_targets += executable('files', files_sources, dependencies: bench_support)
bench_targets += shared_module('files', files_sources, dependencies: bench_support)
subdir('tools/meter')

# The runner skips the workloads of a program that this host cannot build.
foreach program, needs : {'high_level': ['hdf5_hl', 'hdf5_hl.h'], 'netcdf': ['netcdf', 'netcdf.h']}
  library = cc.find_library(needs[0], dirs: host_libraries, has_headers: needs[1],
    header_dependencies: hdf5_headers, required: false)
  if library.found()
    bench_targets += executable(program, serial_main, 'programs' / program + '.c',
      dependencies: [bench_support, library])
    if program == 'netcdf'
      bench_targets += shared_module('nccopy_clock', 'tools/nccopy_clock.c',
        dependencies: [bench_support, dependency('dl')])
    endif
  endif
endforeach

if mpi.found()
  bench_targets += executable('mpi', mpi_main, 'programs/mpi.c', dependencies: bench_support)
  bench_targets += executable('serial_with_mpi', mpi_main, link_with: serial_workloads,
    dependencies: bench_support)
endif

if hdf5_root != '' and add_languages('fortran', native: false, required: false)
  fc = meson.get_compiler('fortran')
  hdf5_fortran = declare_dependency(compile_args: '-I' + hdf5_root / 'include',
    dependencies: fc.find_library('hdf5_fortran', dirs: host_libraries, required: false))
  # Module files suit only some compilers.
  if fc.links('use hdf5\ninteger :: status\ncall h5open_f(status)\nend',
      dependencies: [hdf5_fortran, hdf5], name: 'HDF5 Fortran interface')
    writers = static_library('writers', 'programs/writers.f90', dependencies: hdf5_fortran)
    bench_targets += executable('fortran', serial_main, 'programs/fortran.c', link_with: writers,
      dependencies: bench_support, link_language: 'fortran')
  endif
endif

hdf5_version = cc.get_define('H5_VERSION', prefix: '#include <H5pubconf.h>',
  dependencies: hdf5_headers).strip('"')
configure_file(input: 'host.ini.in', output: 'host.ini',
  configuration: {'prefix': hdf5_root, 'plugin_dir': plugin_dir, 'version': hdf5_version})

# No timing is asserted: a run fails on different data, or if the connector was not active.
runner = find_program('python3', required: false, disabler: true)
foreach name, choice : {
  'data': ['--no-limit', 'patterns', 'shapes', 'habits', 'replicas', 'budget', 'libraries',
           'mpi_collective', 'mpi_independent_relaxed', 'h5py_strings', 'case06_*'],
  'limit': ['reopen', 'read_back', 'sparse', 'many_files'],
}
  test('bench ' + name, runner, suite: 'bench', timeout: 180, is_parallel: false,
    depends: [plugin, bench_targets],
    args: [files('run'), '--build', meson.project_build_root(), '--scale=0.01', '--repeat=1',
           '--output', meson.current_build_dir() / 'smoke-' + name, choice])
endforeach
