suites += {'core': files(
  'array_test.cpp',
  'dtype_test.cpp',
  'elementwise_test.cpp',
  'host_memory_test.cpp',
  'params_test.cpp',
  'registry_test.cpp',
  'selector_test.cpp',
  'settings_test.cpp',
  'small_types_test.cpp',
  'text_test.cpp',
  'workload_test.cpp',
)}
