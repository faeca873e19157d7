# The programs load libcuda.so.1 at run time, so LD_LIBRARY_PATH picks the stand-in or a real one.
standin = shared_library('cuda', 'standin.c', soversion: 1, include_directories: src_include)
standin_env = test_env + {'LD_LIBRARY_PATH': meson.current_build_dir()}
gpu = declare_dependency(include_directories: src_include, dependencies: dependency('dl'),
  link_with: static_library('gpu', 'gpu.c', include_directories: src_include))

test('cuda driver', executable('test_cuda_driver', 'driver.c', dependencies: [cuda, gpu, criterion]),
  env: standin_env, depends: standin, suite: 'cuda', timeout: 120)
