test('core',
  executable('core', 'model.c', 'policy.c', 'units.c', '../../src/buffer/policy.c',
    dependencies: [core, criterion, hdf5_headers]),
  suite: 'core', timeout: 300)
