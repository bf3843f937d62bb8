# What a user's own build needs.
install_subdir('assay', install_dir: header_folder)
if in_wheel
  subdir_done()
endif

import('pkgconfig').generate(name: 'assay', description: 'Validates and times CUDA kernels',
                             libraries: ['-L${libdir}', '-lassay', cuda_link_flags],
                             subdirs: '.', extra_cflags: '-std=c++20',
                             variables: 'program=${prefix}' / get_option('bindir') / 'assay',
                             install_dir: get_option('libdir') / 'pkgconfig')

cmake_folder = get_option('libdir') / 'cmake/assay'
configure_file(input: 'assay-config.cmake.in', output: 'assay-config.cmake', install_dir: cmake_folder,
               configuration: {
                 'include': fs.relative_to(prefix / get_option('includedir'), prefix / cmake_folder),
                 'bin': fs.relative_to(prefix / get_option('bindir'), prefix / cmake_folder),
               })
