# Python cannot load a sanitized plugin.
if sanitized
  subdir_done()
endif

python_env = flaky_env + {'PYTHONDONTWRITEBYTECODE': '1'}
test('python', python, args: pytest_args + [meson.current_source_dir()], env: python_env,
  depends: [plugin, flaky], suite: 'python', timeout: 300)
test('h5py suite', python, args: files('h5py_suite.py'), env: test_env, depends: plugin,
  suite: 'h5py', timeout: 900, verbose: true)
