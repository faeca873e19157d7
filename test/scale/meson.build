scale = executable('scale', 'scale.c', 'job.c', dependencies: harness,
  c_args: '-DSANITIZED=@0@'.format(sanitized.to_int()))

# Meson would have malloc touch every block, which makes it resident.
scale_env = test_env + {'MALLOC_PERTURB_': '0'}
test('scale, quick', scale, env: scale_env, suite: 'faults', timeout: 300)
test('scale, full', scale, args: '--jobs=1', env: scale_env + {'SCALE': 'full'}, suite: 'scale',
  timeout: 3600, is_parallel: false, verbose: true)

# These run only when they are named, as in: meson test --suite scale
add_test_setup('default', exclude_suites: ['scale', 'h5py'], is_default: true)
