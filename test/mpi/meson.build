if hdf5_parallel and not mpi.found()
  subdir_done()
endif

test('serial program', executable('serial', 'serial.c', include_directories: src_include,
    link_with: plugin, dependencies: [hdf5, mpi, criterion, test_support]),
  env: test_env, suite: 'mpi')

if not hdf5_parallel
  subdir_done()
endif

test('MPI constants', executable('constants', 'constants.c', include_directories: src_include,
    dependencies: [hdf5, mpi, criterion]),
  suite: 'mpi')

# MPI itself leaks. With more ranks than the two cores of a small machine, a waiting one must sleep.
mpi_env = flaky_env + {
  'OMPI_MCA_btl': 'self,sm',
  'OMPI_MCA_osc': '^ucx',
  'OMPI_MCA_mpi_yield_when_idle': '1',
  'PRTE_MCA_rmaps_default_mapping_policy': ':oversubscribe',
  'MALLOC_PERTURB_': '0', # Meson's default fills ROMIO's 16 MiB buffer at every open
  'ASAN_OPTIONS': 'detect_leaks=0',
}
crowded_env = mpi_env + {
  'MPIR_CVAR_CH4_PROGRESS_THROTTLE': '1',
  'MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT': '8',
  'MPIR_CVAR_DEVICE_COLLECTIVES': 'none',
}
launch = {'env': mpi_env, 'suite': 'mpi', 'timeout': 300, 'is_parallel': false}
crowded = launch + {'env': crowded_env}

support = static_library('mpi_support', 'file.c', 'harness.c', 'hints.c', 'lone.c', 'patch.c',
  'route.c', 'sheet.c', 'spy.c',
  include_directories: src_include, dependencies: [hdf5, mpi, test_support])

programs = {}
foreach name, more_sources : {
  'scenarios': ['scenarios_budget.c', 'scenarios_bytes.c', 'scenarios_error.c', 'scenarios_file.c',
                'scenarios_lone.c', 'scenarios_memory.c', 'scenarios_mode.c', 'scenarios_object.c',
                'scenarios_read.c', 'scenarios_route.c', 'scenarios_transfer.c',
                'scenarios_write.c', '../faults/plugin_heap.c'],
  'progress': [],
  'random': ['random_plans.c', 'random_steps.c'],
  'scaling': [],
  'unclosed': [],
  'unknown_mpi': [],
}
  # Exported, so that HDF5 and the plugin call the wrappers in spy.c.
  programs += {name: executable(name, name + '.c', more_sources, export_dynamic: true,
    include_directories: src_include, link_whole: support, link_with: [plugin, flaky],
    dependencies: [hdf5, mpi, test_support])}
endforeach

open_mpi = cc.has_header_symbol('mpi.h', 'OPEN_MPI', dependencies: [hdf5, mpi])
seeds_by_ranks = {'1': '60', '2': '60'} + (sanitized ? {} : {'3': '10', '4': '10'})
foreach ranks, seeds : seeds_by_ranks
  foreach name, arguments : {'scenarios': [], 'random': [ranks + '000', seeds], 'unclosed': []}
    # On two cores MPICH takes four times as long over these as Open MPI.
    if name == 'scenarios' and ranks == '4' and not open_mpi
      continue
    endif
    test('@0@ on @1@'.format(name, ranks), mpiexec,
      args: ['-n', ranks, programs[name], arguments],
      kwargs: ranks.to_int() > 2 ? crowded : launch)
  endforeach
endforeach
test('scenarios natively', mpiexec, args: ['-n', '2', programs['scenarios'], '--native'],
  kwargs: launch)
foreach workload : ['append', 'overwrite', 'read']
  test('scaling of ' + workload, mpiexec, args: ['-n', '4', programs['scaling'], workload],
    kwargs: crowded)
endforeach
# Open MPI shares memory between the ranks of a node, whatever it is told.
if not open_mpi
  test('no one-sided progress', mpiexec, args: ['-n', '2', programs['progress']],
    kwargs: launch + {'env': mpi_env + {'MPIR_CVAR_NOLOCAL': '1', 'MPIR_CVAR_CH4_NETMOD': 'ofi',
                                        'FI_PROVIDER': 'tcp', 'FI_TCP_IFACE': 'lo'}})
endif
test('unknown MPI', mpiexec, args: ['-n', '2', programs['unknown_mpi']], kwargs: launch)

# Python cannot load an instrumented plugin.
if not sanitized
  test('h5py', python, args: [pytest_args, files('test_h5py_mpio.py')], depends: plugin,
    kwargs: launch + {'env': crowded_env + {'MPIEXEC': mpiexec.full_path()}})
endif
