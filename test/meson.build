# Not by pkg-config: the one in a conda environment does not see Debian's packages.
criterion = cc.find_library('criterion', has_headers: 'criterion/criterion.h',
  required: get_option('tests'))
summary('tests', criterion.found(), bool_yn: true)
if not criterion.found()
  subdir_done()
endif

test_env = {'HDF5_PLUGIN_PATH': plugin_dir}
python = find_program(hdf5_root == '' ? 'python3' : hdf5_root / 'bin/python3', required: false,
  disabler: true)
pytest_args = ['-m', 'pytest', '-q', '-p', 'no:cacheprovider']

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
