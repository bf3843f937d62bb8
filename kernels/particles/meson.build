if with_cuda
  built_in_units += {'particles': files(
    'aos.cu',
    'aos_vector.cu',
    'aos_shared.cu',
    'soa.cu',
    'soa_vector.cu',
    'thrust.cu',
  )}
  host_kernels += files('nvrtc.cpp', 'runtime_kernel.cpp')
endif
host_kernels += files('cpu.cpp', 'mutants.cpp')
