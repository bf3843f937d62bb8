references += files('problem.cpp')
# Unoptimised or instrumented, Eigen is a hundred times slower.
eigen_options = ['optimization=2', 'b_ndebug=true']
eigen_flags = ['-fno-sanitize=all']
products = [static_library('product', 'product.cpp', dependencies: [eigen, openmp], pic: true,
                           cpp_args: eigen_flags,
                           override_options: eigen_options, build_by_default: false)]
if host_machine.cpu_family() == 'x86_64'
  # GCC's own AVX-512 header sets these off.
  eigen_flags += cpp.get_supported_arguments('-Wno-maybe-uninitialized', '-Wno-uninitialized')
  foreach vectors : ['avx2', 'avx512f']
    name = 'product_' + vectors
    products += static_library(name, 'product.cpp', dependencies: [eigen, openmp], pic: true,
                               cpp_args: eigen_flags + ['-m' + vectors, '-mfma',
                                                        '-DASSAY_PRODUCT=' + name,
                                                        '-DEigen=Eigen_' + vectors],
                               override_options: eigen_options, build_by_default: false)
  endforeach
endif
