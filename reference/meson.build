references = []
subdir('particles')
subdir('gray_scott')
subdir('wave')
subdir('jacobi')
subdir('pic_field')
subdir('radius_search')
subdir('gemm')
built_in_units += {'reference': references}
