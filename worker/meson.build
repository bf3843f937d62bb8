units += {'worker': files(
  'channel.cpp',
  'job.cpp',
  'keeper.cpp',
  'process.cpp',
  'scratch_file.cpp',
  'simulation.cpp',
  'worker.cpp',
)}
