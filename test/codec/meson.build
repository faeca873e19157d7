codec_tests = ['native.c', 'queue.c', 'samples.c', 'support.c']
codec_tests += get_option('b_sanitize').contains('thread') ? 'tsan_main.c' : 'size.c'

# HDF5 comes before Criterion so that its newer libssh2 is the one that gets loaded.
test('codec',
  executable('test_codec', codec_tests,
    dependencies: [codec, hdf5, criterion, test_support, cc.find_library('m')]),
  env: {'UCX_MEM_EVENTS': 'no'}, # MPI's hook on madvise crashes ThreadSanitizer as threads end
  suite: 'codec', timeout: 300)
