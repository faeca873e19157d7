# HDF5 comes before Criterion so that its newer libssh2 is the one that gets loaded.
test('codec',
  executable('test_codec', 'native.c', 'queue.c', 'samples.c', 'size.c', 'support.c',
    dependencies: [codec, hdf5, criterion, cc.find_library('m')]),
  suite: 'codec', timeout: 300)
