units += {'base': files(
  'cache_folder.cpp',
  'digest.cpp',
  'files.cpp',
  'host_memory.cpp',
  'keeper.cpp',
  'process.cpp',
  'scratch_file.cpp',
  'spare_memory.cpp',
  'text.cpp',
)}

# nvcc gets -G from `debug`, whatever the optimisation level.
optimised = (get_option('optimization') in ['2', '3'] and get_option('b_sanitize') == 'none' and
             not (with_cuda and get_option('debug')))
build_info = configure_file(input: 'build_info.cpp.in', output: 'build_info.cpp.in', configuration: {
  'version': meson.project_version(),
  'commit': '@VCS_TAG@',
  'build_type': get_option('buildtype'),
  'optimised': optimised.to_string(),
  'cpp_compiler': cpp.get_id() + ' ' + cpp.version(),
  'cuda_compiler': with_cuda ? 'nvcc ' + nvcc.version().split()[0] : '',
  'cuda_flags': ' '.join(cuda_flags),
  'gpu_targets': ','.join(gpu_archs),
  'source_folder': meson.project_source_root(),
  'installed_headers': fs.relative_to(prefix / header_folder, lib_folder),
  'installed_templates': fs.relative_to(prefix / template_folder, lib_folder),
  'installed_program': fs.relative_to(bin_folder / 'assay', lib_folder),
  'installed_package': fs.relative_to(prefix / package_folder, lib_folder),
  'is_prebuilt': (get_option('wheel_part') != '').to_string(),
})
sources += vcs_tag(input: build_info, output: 'build_info.cpp', fallback: 'unknown',
                   command: ['git', '--git-dir', meson.project_source_root() / '.git',
                             'rev-parse', '--short=12', 'HEAD'])
