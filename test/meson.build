# Not by pkg-config: the one in a conda environment does not see Debian's packages.
criterion = cc.find_library('criterion', has_headers: 'criterion/criterion.h',
  required: get_option('tests'))
summary('tests', criterion.found(), bool_yn: true)
if not criterion.found()
  subdir_done()
endif

test_env = {'HDF5_PLUGIN_PATH': plugin_dir, 'UCX_MEM_EVENTS': 'no'}
sanitized = get_option('b_sanitize') != 'none'
if sanitized
  test_env += {
    'LSAN_OPTIONS': 'print_suppressions=0:suppressions="@0@"'.format(
      meson.current_source_dir() / 'leaks.supp'),
    # MPICH's UCX module reads past a buffer in MPI_Init.
    'MPIR_CVAR_CH4_NETMOD': 'ofi',
    'FI_PROVIDER': 'tcp',
    'FI_TCP_IFACE': 'lo',
  }
endif

# A Python of the same prefix has an h5py on the same HDF5.
python = find_program(hdf5_root == '' ? 'python3' : hdf5_root / 'bin/python3', required: false)
python_check = 'import h5py, pytest; assert h5py.version.hdf5_version_tuple >= (1, 14)'
if not python.found() or run_command(python, '-c', python_check, check: false).returncode() != 0
  assert(not get_option('tests').enabled(), 'the tests need pytest and h5py on this HDF5')
  warning('leaving out the Python tests: they need pytest and h5py on this HDF5')
  python = disabler()
endif
pytest_args = ['-m', 'pytest', '-q', '-p', 'no:cacheprovider']

subdir('support')
subdir('core')
subdir('tooling')
subdir('codec')
subdir('connectors')
subdir('scenarios')
subdir('differential')
subdir('faults')
subdir('scale')
subdir('cuda')
subdir('mpi')
subdir('python')
subdir('outside')
