units += {'bench': files(
  'activity.cpp',
  'engine.cpp',
  'interleave.cpp',
  'kernel_trace.cpp',
  'more_pairs.cpp',
  'timing.cpp',
  'work_model.cpp',
)}
