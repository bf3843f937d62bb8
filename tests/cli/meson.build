test_needs += assay
suites += {'alone': files('counters_test.cpp', 'misbehaviour_test.cpp')}
suites += {'cli': files(
  'ab_test.cpp',
  'columns_test.cpp',
  'commands_test.cpp',
  'disturbed_runs_test.cpp',
  'installed_test.cpp',
  'mistakes_test.cpp',
  'nothing_lost_test.cpp',
  'nvidia_tools_test.cpp',
  'overwrite_test.cpp',
  'own_code_test.cpp',
  'own_gpu_code_test.cpp',
  'own_kernel_test.cpp',
  'probes_test.cpp',
  'profiler_test.cpp',
  'shards_test.cpp',
  'sources_test.cpp',
)}
