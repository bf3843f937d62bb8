# A problem's files are compiled together, so each variant has a namespace of its own.
host_kernels = []
subdir('particles')
subdir('gray_scott')
subdir('wave')
subdir('jacobi')
subdir('pic_field')
subdir('radius_search')
subdir('gemm')
built_in_units += {'host_kernels': host_kernels}
