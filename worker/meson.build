units += {'worker': files(
  'catalog.cpp',
  'channel.cpp',
  'messages.cpp',
  'planning.cpp',
  'simulation.cpp',
  'worker.cpp',
)}
