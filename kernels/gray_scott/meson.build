if with_cuda
  built_in_units += {'gray_scott': files(
    'naive.cu',
    'tiled.cu',
    'interleaved.cu',
    'temporal_shared.cu',
    'temporal.cu',
    'temporal_strip.cu',
    'temporal_relay.cu',
    'resident.cu',
  )}
  host_kernels += files('graph.cpp')
endif
host_kernels += files('cpu.cpp', 'mutants.cpp')
