test_needs += shared_library('unruly', 'unruly.cpp', with_cuda ? ['unruly_gpu.cu'] : [],
                             dependencies: [assay_dep, cuda], cuda_args: cuda_targets,
                             link_language: 'cpp')
test_needs += shared_library('mistaken', 'mistaken.cpp', dependencies: assay_dep)
test_needs += shared_library('probed', 'probed.cpp', dependencies: assay_dep)
test_needs += shared_library('nvml', 'nvml.cpp')
