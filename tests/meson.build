# Each folder adds a suite: {'name': [sources]}. A suite is one GoogleTest program.
suites = {}
test_needs = []  # what the tests run or load
test_args = ['-DASSAY_SOURCE_DIR="' + meson.project_source_root() + '"',
             '-DASSAY_BUILD_DIR="' + meson.project_build_root() + '"',
             '-DASSAY_MESON="' + find_program('meson').full_path() + '"',
             '-DASSAY_PREFIX="' + prefix + '"']

subdir('core')
subdir('formats')
subdir('results')
subdir('problems')
subdir('plugins')
subdir('harness')
subdir('cli')
subdir('python')

quick_to_compile = unity + ['optimization=0']
support = static_library('support', 'support/program.cpp', 'support/support.cpp',
                         'support/variants.cpp',
                         dependencies: [assay_dep, gtest], cpp_args: test_args,
                         override_options: quick_to_compile)
# The long suite is cut into parts that may run side by side. The one that goes by times and
# counters has the machine to itself.
foreach name, suite_sources : suites
  program = executable(name + '_test', suite_sources, link_with: [support, built_ins],
                       cpp_args: test_args, dependencies: [assay_dep, gtest, json, png, zip, cuda],
                       override_options: quick_to_compile)
  parts = name == 'cli' ? 8 : 1
  alone = name == 'alone'
  foreach i : range(parts)
    test(name, program, suite: f'part_@i@', depends: test_needs,
         args: '--gtest_output=xml:' + meson.project_build_root() / f'@name@_part_@i@.xml',
         env: {'GTEST_SHARD_INDEX': f'@i@', 'GTEST_TOTAL_SHARDS': f'@parts@'},
         is_parallel: not alone, priority: alone ? -1 : 0, timeout: 1800)
  endforeach
endforeach
