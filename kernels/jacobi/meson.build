if with_cuda
  built_in_units += {'jacobi': files(
    'naive.cu',
    'thrust_check.cu',
    'cub_check.cu',
    'tiled.cu',
    'resident.cu',
  )}
endif
host_kernels += files('cpu.cpp', 'mutants.cpp')
