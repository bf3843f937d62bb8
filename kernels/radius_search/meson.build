if with_cuda
  built_in_units += {'radius_search': files(
    'device_wide.cu',
    'tree.cu',
    'bvh.cu',
    'bvh_sorted.cu',
    'cell_sort.cu',
    'grid.cu',
    'brute.cu',
    'brute_tiled.cu',
  )}
endif
host_kernels += files('cpu.cpp', 'mutants.cpp')
