units += {'validate': files(
  'answer_key.cpp',
  'assignment.cpp',
  'blame.cpp',
  'bound_memory.cpp',
  'bound_outputs.cpp',
  'decoy.cpp',
  'diagnosis.cpp',
  'examination.cpp',
  'fence.cpp',
  'generic_mutants.cpp',
  'guarded.cpp',
  'old_reference.cpp',
  'reference_mark.cpp',
  'reference_store.cpp',
  'saved_failure.cpp',
  'trial.cpp',
  'workspace.cpp',
)}
units += {'probes': files(
  'probes/attempts.cpp',
  'probes/by_domain.cpp',
  'probes/kept_answers.cpp',
  'probes/probe_file.cpp',
  'probes/probe_sizes.cpp',
  'probes/search.cpp',
  'probes/shrinking.cpp',
  'probes/telling.cpp',
)}
units += {'judge': files('coverage.cpp', 'expected.cpp', 'judge.cpp', 'resolution.cpp', 'tally.cpp')}
sources += with_cuda ? files('tally_gpu.cu') : []
