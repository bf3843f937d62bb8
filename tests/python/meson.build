# scripts/test names an interpreter that has PyTorch and pytest. None can load an instrumented library.
if get_option('test_python') != '' and get_option('b_sanitize') == 'none'
  python_parts = 12
  # One more part has the tests that need the machine to themselves.
  foreach i : range(python_parts + 1)
    alone = i == python_parts
    test('python', find_program(get_option('test_python')), suite: f'part_@i@',
         args: ['-m', 'pytest', '-q', '-p', 'no:cacheprovider', meson.current_source_dir(),
                '--junit-xml', meson.project_build_root() / f'python_part_@i@.xml'],
         env: {'ASSAY_BUILD_DIR': meson.project_build_root(), 'PYTHONDONTWRITEBYTECODE': '1',
               'ASSAY_TEST_PART': alone ? 'alone' : f'@i@/@python_parts@'},
         depends: assay, is_parallel: not alone, priority: alone ? -1 : 1, timeout: 1800)
  endforeach
endif
