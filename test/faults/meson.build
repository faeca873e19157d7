test('faults',
  executable('faults', 'deferred_errors.c', 'durability.c', 'lifecycle.c', 'no_space.c',
    dependencies: harness),
  args: '--timeout=120', env: flaky_env, suite: 'faults', timeout: 300)

test('fault sweeps',
  executable('sweeps', 'sweeps.c', 'plugin_heap.c', dependencies: [harness, dependency('dl')]),
  env: flaky_env, suite: 'faults', timeout: 600)
