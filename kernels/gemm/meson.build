if with_cuda
  # cublas comes first, and so is the baseline.
  built_in_units += {'gemm_library': files('cublas.cpp'),
            'gemm': files('naive.cu', 'tiled.cu', 'registers.cu', 'mma.cu', 'direct.cu')}
endif
if with_hopper
  built_in_units += {'hopper': files('bulk_copies.cu', 'part.cu', 'plans.cu', 'wgmma.cu',
                                     'split_k.cu', 'few_rows.cu', 'long_k.cu', 'tuned.cu')}
endif
host_kernels += files('cpu.cpp', 'mutants.cpp')
