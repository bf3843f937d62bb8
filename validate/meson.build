units += {'validate': files(
  'answer_key.cpp',
  'assignment.cpp',
  'blame.cpp',
  'bound_memory.cpp',
  'decoy.cpp',
  'diagnosis.cpp',
  'examination.cpp',
  'generic_mutants.cpp',
  'guarded.cpp',
  'old_reference.cpp',
  'reference_mark.cpp',
  'reference_store.cpp',
  'saved_failure.cpp',
  'trial.cpp',
  'workspace.cpp',
)}
units += {'judge': files('coverage.cpp', 'expected.cpp', 'judge.cpp', 'resolution.cpp', 'tally.cpp')}
sources += with_cuda ? files('tally_gpu.cu') : []
