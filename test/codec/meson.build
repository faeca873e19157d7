test('codec',
  executable('test_codec', 'native.c', 'queue.c', 'samples.c', 'size.c', 'support.c',
    dependencies: [codec, criterion, hdf5, cc.find_library('m')]),
  suite: 'codec', timeout: 300)
