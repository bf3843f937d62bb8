suites += {'harness': files(
  'bounds_test.cpp',
  'decoy_test.cpp',
  'kernel_trace_test.cpp',
  'layers_test.cpp',
  'messages_test.cpp',
  'planning_test.cpp',
  'reference_store_test.cpp',
  'sampling_test.cpp',
  'statistical_test.cpp',
  'tool_output_test.cpp',
  'vendors_test.cpp',
)}
