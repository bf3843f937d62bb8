references += files('problem.cpp')
# Unoptimised or instrumented, Eigen is a hundred times slower.
eigen_options = ['optimization=2', 'b_ndebug=true']
eigen_flags = ['-fno-sanitize=all']
products = [static_library('product', 'product.cpp', dependencies: [eigen, openmp], pic: true,
                           cpp_args: eigen_flags,
                           override_options: eigen_options, build_by_default: false)]
if host_machine.cpu_family() == 'x86_64'
  products += static_library('wide_product', 'product.cpp', dependencies: [eigen, openmp], pic: true,
                             cpp_args: eigen_flags + ['-mavx2', '-mfma', '-DASSAY_WIDE',
                                                      '-DEigen=EigenWide'],
                             override_options: eigen_options,
                             build_by_default: false)
endif
