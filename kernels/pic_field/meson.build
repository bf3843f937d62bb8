if with_cuda
  built_in_units += {'pic_field': files(
    'jacobi_dense.cu',
    'jacobi_stencil.cu',
    'cufft.cu',
    'scan.cu',
    'scan_fused.cu',
    'scan_once.cu',
  )}
endif
host_kernels += files('cpu.cpp', 'mutants.cpp')
