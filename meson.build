project('assay', 'cpp',
  version: '0.1.0',
  meson_version: '>=1.4',
  default_options: ['buildtype=release', 'cpp_std=c++20', 'cuda_std=c++20', 'warning_level=2',
                    'b_ndebug=if-release', 'libdir=lib', 'pkgconfig.relocatable=true',
                    # nvcc links nothing here, and would refuse the -Wl of conda's LDFLAGS.
                    'cuda_link_args='])

fs = import('fs')
cpp = meson.get_compiler('cpp')
if cpp.get_id() == 'gcc' and cpp.version().version_compare('<11')
  error('g++', cpp.version(), 'is too old: 11 or later is needed. CXX names another compiler')
endif
# Designated initialisers leave out what has a default.
host_flags = ['-Wno-missing-field-initializers']
add_project_arguments(host_flags, '-Wshadow', '-fno-math-errno', language: 'cpp')
if cpp.get_id() == 'gcc' and cpp.version().version_compare('<13')
  add_project_arguments('-Wno-restrict', language: 'cpp')  # false alarms on "text" + std::string
elif cpp.get_id() == 'gcc'
  add_project_arguments('-Wno-dangling-reference', language: 'cpp')  # and on a lookup by a temporary
endif

fmt = dependency('fmt', version: '>=8.1', include_type: 'system')
json = dependency('nlohmann_json', version: '>=3.10', include_type: 'system')
cli11 = dependency('CLI11', version: '>=2.1', include_type: 'system')
eigen = dependency('eigen3', version: '>=3.4', include_type: 'system')
png = dependency('libpng', version: '>=1.6', include_type: 'system')
zip = dependency('libzip', version: '>=1.7', include_type: 'system')
iconv = dependency('iconv')
gbench = dependency('benchmark', version: '>=1.6.1', include_type: 'system')
openmp = dependency('openmp', language: 'cpp')
threads = dependency('threads')
dl = dependency('dl')

with_cuda = add_languages('cuda', required: get_option('cuda'), native: false)
cuda = []
cuda_flags = []
cuda_link_flags = []
cuda_libraries = ''
gpu_archs = []
cuda_targets = []
with_hopper = false
if with_cuda
  nvcc = meson.get_compiler('cuda')
  # Meson's own dependency('cuda') may take another toolkit than this nvcc's.
  answer = run_command(find_program('python3'), files('scripts/cuda_toolkit.py'),
                       get_option('gpu_arch'), nvcc.cmd_array(), check: false)
  if answer.returncode() != 0
    error(answer.stderr().strip())
  endif
  toolkit = {'headers': [], 'libraries': [], 'linked': [], 'targets': [], 'warning': []}
  foreach line : answer.stdout().splitlines()
    fact = line.split('\t')
    toolkit += {fact[0]: toolkit[fact[0]] + fact[1]}
  endforeach
  foreach text : toolkit['warning']
    warning(text)
  endforeach

  cuda_headers = []
  foreach folder : toolkit['headers']
    cuda_headers += ['-isystem', folder]  # as two words, ccache shares objects between toolkits
  endforeach
  cuda = [declare_dependency(compile_args: cuda_headers)]
  # The shared runtime, so that plug-ins and the harness see the same one.
  cuda += cpp.find_library('cudart', dirs: toolkit['linked'])
  cuda_libraries = ':'.join(toolkit['libraries'])
  foreach folder : toolkit['linked']
    cuda_link_flags += folder in toolkit['libraries'] ? '-L' + folder : []
  endforeach
  cuda_link_flags += '-lcudart'

  gpu_archs = toolkit['targets']
  cuda_flags = ['--expt-relaxed-constexpr', '-Xcompiler=' + ','.join(host_flags)]
  if not get_option('debug')  # a debug build's -G has line numbers already
    cuda_flags += '-lineinfo'
  endif
  foreach arch : gpu_archs
    # Only the files that need Hopper's own instructions get them, so that the rest has PTX.
    with_hopper = with_hopper or arch == '90'
    cuda_targets += f'-gencode=arch=compute_@arch@,code=[sm_@arch@,compute_@arch@]'
  endforeach
  if with_hopper
    add_project_arguments('-DASSAY_WITH_HOPPER', language: 'cuda')
  endif
  add_project_arguments(cuda_flags, language: 'cuda')
  add_project_arguments('-DASSAY_WITH_CUDA', language: 'cpp')
  # Only its headers: the library is loaded when kernel time is first wanted.
  if cpp.has_header('cupti_activity.h', args: cuda_headers)
    add_project_arguments('-DASSAY_WITH_CUPTI', language: 'cpp')
  endif
endif

prefix = get_option('prefix')
# A wheel holds the whole installation inside the package.
in_wheel = get_option('wheel')
package_folder = get_option('datadir') / 'assay/python/assay'
lib_folder = prefix / get_option('libdir')
bin_folder = prefix / get_option('bindir')
header_folder = get_option('includedir')
template_folder = get_option('datadir') / 'assay/templates'
if in_wheel
  package_folder = import('python').find_installation(pure: false).get_install_dir() / 'assay'
  lib_folder = package_folder / '_native'
  header_folder = lib_folder / 'include'
  template_folder = lib_folder / 'templates'
  if get_option('wheel_part') != ''
    lib_folder = lib_folder / get_option('wheel_part')
  endif
  bin_folder = lib_folder
endif

# Each folder adds its files. Variants register in the order in which they are listed.
public = include_directories('include')
root = include_directories('.', 'include')
sources = []  # compiled one by one
units = {}  # by folder, each one translation unit, which compiles three times as quickly
built_in_units = {}
foreach folder : ['base', 'core', 'layouts', 'formats', 'results', 'device', 'validate', 'bench',
                  'worker', 'plugins', 'reports', 'run', 'reference', 'kernels', 'cli']
  subdir(folder)
endforeach

dependencies = [fmt, json, zip, iconv, gbench, openmp, threads, dl, cuda]
built_in_dependencies = [fmt, openmp, dl, cuda, png]
unity = ['unity=on', 'unity_size=32']
objects = []
built_in_objects = []
foreach name, unit_sources : units + built_in_units
  # Only these hold hot loops. Under a sanitizer, nothing else is worth optimising but the flush.
  hot = name in ['base', 'core', 'layouts', 'judge', 'reference', 'host_kernels']
  level = not hot and get_option('optimization') == '3' ? ['optimization=2'] : []
  if level != [] and name in ['plugins', 'python_bridge', 'run', 'worker']
    level = ['optimization=1']  # they only wait, and compile a quarter quicker
  endif
  if (hot or name == 'device') and get_option('b_sanitize') != 'none'
    level = ['optimization=1']
  endif
  targets = name.startswith('hopper') ? '-gencode=arch=compute_90a,code=sm_90a' : cuda_targets
  is_built_in = name in built_in_units
  made = static_library(name, unit_sources, pic: true, cuda_args: targets,
                        dependencies: is_built_in ? built_in_dependencies : dependencies,
                        include_directories: is_built_in ? public : root,
                        implicit_include_directories: false, override_options: unity + level,
                        build_by_default: false).extract_all_objects(recursive: false)
  objects += is_built_in ? [] : made
  built_in_objects += is_built_in ? made : []
endforeach
# Without -Bsymbolic, a library would call the program's unoptimised copies of the templates they
# share. The id tells one build from another, for --resume and the stored references.
as_library = {'link_args': '-Wl,-Bsymbolic-functions,--build-id', 'link_language': 'cpp',
              'install': true, 'install_dir': lib_folder, 'build_rpath': cuda_libraries,
              'install_rpath': ('$ORIGIN:' + cuda_libraries).strip(':')}
libassay = shared_library('assay', sources, objects: objects, dependencies: dependencies,
                          include_directories: root, cuda_args: cuda_targets, kwargs: as_library)
assay_dep = declare_dependency(link_with: libassay, include_directories: root,
                               dependencies: [fmt, openmp, threads])
built_ins = shared_library('assay_builtin', objects: built_in_objects, link_with: [libassay, products],
                           dependencies: built_in_dependencies, kwargs: as_library)

# Nothing in it is hot, and CLI11 takes three times as long to compile when optimised.
assay = executable('assay', cli_sources, dependencies: [assay_dep, cli11, json],
                   override_options: unity + ['optimization=0'], install: true,
                   install_dir: bin_folder,
                   install_rpath: '$ORIGIN' / fs.relative_to(lib_folder, bin_folder))

caches = ['__pycache__']
foreach folder : ['api', 'bounds', 'bridge', 'formats', 'frameworks', 'probes', 'tracing',
                  'tracing/rules']
  caches += folder / '__pycache__'
endforeach
install_subdir('python/assay', install_dir: package_folder, strip_directory: true,
               exclude_directories: caches)
install_subdir('templates', install_dir: template_folder, strip_directory: true)
subdir('include')

gtest = dependency('gtest', version: '>=1.11', main: true, required: get_option('tests'),
                   include_type: 'system')
if gtest.found()
  subdir('tests')
endif

summary({'CUDA': with_cuda, 'GPU targets': gpu_archs, 'tests': gtest.found()}, bool_yn: true)
