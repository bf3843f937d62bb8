units += {'plugins': files(
  'build.cpp',
  'compile_cache.cpp',
  'compiler.cpp',
  'forking.cpp',
  'host.cpp',
  'installation.cpp',
  'isolation.cpp',
  'load.cpp',
  'self_contained.cpp',
  'shared_object.cpp',
  'toolchain.cpp',
  'tools.cpp',
  'tuning.cpp',
  'workshop.cpp',
)}
subdir('python')
