test('core', executable('core', 'model.c', 'units.c', dependencies: [core, criterion]),
  suite: 'core', timeout: 300)
