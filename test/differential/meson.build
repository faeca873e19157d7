differential = executable('differential',
  'handles.c', 'main.c', 'random.c', 'reentry.c', 'selection.c', 'sequence.c', 'steps_create.c',
  'steps_dataset.c', 'steps_file.c', 'steps_invalid.c', 'steps_write.c', 'tally.c', 'trace.c',
  'transfer.c', 'types.c', 'unforked.c', 'world.c',
  include_directories: src_include, link_with: plugin, export_dynamic: true,
  dependencies: [hdf5, test_support, cc.find_library('m')])

foreach first : ['0', '1000']
  test('differential from seed ' + first, differential, args: [first, sanitized ? '200' : '1000'],
    env: test_env,
    suite: 'differential', timeout: 600)
endforeach
test('differential, in a forked worker', differential, args: ['2000', '200'],
  env: test_env + {'AS_WORKER': '1'}, suite: 'differential', timeout: 600)
test('differential, native against native', differential, args: ['--options', 'native', '0', '200'],
  env: test_env, suite: 'differential', timeout: 600)
test('differential, several times the budget', differential,
  args: ['--bytes', '600000', '--options', 'budget=512KiB;threads=3', '3000', '50'],
  env: test_env, suite: 'differential', timeout: 600)
test('differential, data past the extent of a chunk that is split into slabs', differential,
  args: ['174971', '1'], env: test_env, suite: 'differential')
test('differential, with re-entry', differential,
  args: ['--reentry', '4000', sanitized ? '100' : '300'],
  env: test_env, suite: 'differential', timeout: 600)
test('differential, with re-entry, native against native', differential,
  args: ['--reentry', '--options', 'native', '4000', '100'],
  env: test_env, suite: 'differential', timeout: 600)
