if with_cuda
  built_in_units += {'wave': files(
    'aos.cu',
    'soa.cu',
    'batched.cu',
    'batched_fast.cu',
    'thrust.cu',
  )}
endif
host_kernels += files('cpu.cpp', 'mutants.cpp')
