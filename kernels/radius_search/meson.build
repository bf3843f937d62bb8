if with_cuda
  units += {'radius_search': files(
    'device_wide.cu',
    'tree.cu',
    'bvh.cu',
    'bvh_sorted.cu',
    'cell_sort.cu',
    'radius_groups.cu',
    'grid.cu',
    'brute.cu',
    'brute_tiled.cu',
  )}
endif
host_kernels += files('args.cpp', 'cpu.cpp', 'mutants.cpp')
