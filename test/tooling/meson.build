if not jansson.found()
  subdir_done()
endif

test('options and report',
  executable('test_tooling', 'options.c', 'report.c', 'summary.c', 'publish.c', 'reports.c',
    'fuzz.c', 'fuzz_target.c', dependencies: [report_reader, criterion, test_support]),
  suite: 'tooling', timeout: 120)

if '-fsanitize=fuzzer-no-link' in get_option('c_args')
  executable('fuzz', 'fuzz_target.c', 'reports.c', dependencies: report_reader,
    link_args: '-fsanitize=fuzzer')
endif

test('C API',
  executable('test_api', 'api.c', include_directories: src_include, link_with: plugin,
    dependencies: [hdf5, mpi, criterion, test_support]),
  env: test_env, suite: 'hosts', timeout: 120)

tooling_env = test_env + {
  'COALESCE_BUILD': meson.project_build_root(),
  'COALESCE_HDF5_ROOT': hdf5_root,
}
# The hosts are programs without a sanitizer, which cannot load a plugin that has one.
foreach name : sanitized ? ['command'] : ['command', 'hosts', 'install', 'layers']
  test(name, python, args: pytest_args + files('test_' + name + '.py'), env: tooling_env,
    depends: [plugin, h5coalesce], suite: name in ['command', 'layers'] ? 'tooling' : name, timeout: 900)
endforeach
