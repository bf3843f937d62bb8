cli_sources = files(
  'command.cpp',
  'options.cpp',
  'out_of_memory.cpp',
  'main.cpp',
  # The subcommands, in the order of --help.
  'list.cpp',
  'devices.cpp',
  'run.cpp',
  'validate.cpp',
  'audit.cpp',
  'profile.cpp',
  'report.cpp',
  'compare.cpp',
  'ab.cpp',
  'simulate.cpp',
  'check.cpp',
  'new.cpp',
)
