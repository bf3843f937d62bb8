# shellcheck shell=bash
# What the scripts share: installing what is missing, configuring and building.
# Everything here prints to standard error, and only when it has something to do.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." >/dev/null && pwd -P)
tools=$root/.tools
build=${ASSAY_BUILD_DIR:-$root/build}
[[ $build == /* ]] || build=$PWD/$build

say() { printf 'assay: %s\n' "$*" >&2; }

has_program() { command -v "$1" >/dev/null; }
has_library() { pkg-config --exists "$1" 2>/dev/null; }

from_conda() { [[ -n ${CONDA_PREFIX:-} && $(command -v "$1") == "$CONDA_PREFIX"/* ]]; }

# Whether the compiler finds one of these headers.
has_header() {
  local header compiler
  read -ra compiler <<<"${CXX:-g++} ${CPPFLAGS:-} ${CXXFLAGS:-}"
  for header; do
    printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$header" |
      "${compiler[@]}" -E -x c++ - &>/dev/null && return
  done
  return 1
}

# The Debian packages of the libraries, each with pkg-config's name for it and its oldest version.
declare -A modules=(
  [libbenchmark-dev]='benchmark >= 1.6.1'
  [libcli11-dev]='CLI11 >= 2.1'
  [libeigen3-dev]='eigen3 >= 3.4'
  [libfmt-dev]='fmt >= 8.1'
  [libgtest-dev]='gtest_main >= 1.11'
  [libpng-dev]='libpng >= 1.6'
  [libzip-dev]='libzip >= 1.7'
  [nlohmann-json3-dev]='nlohmann_json >= 3.10'
)
build_packages=(g++ pkg-config libbenchmark-dev libcli11-dev libeigen3-dev libfmt-dev
  libnanoflann-dev libpng-dev libzip-dev nlohmann-json3-dev)

# Whether the machine has what this Debian package provides, wherever it came from.
provided() {
  case $1 in
    g++) has_header cstddef && ! shunned "${CXX:-g++}" ;;
    pkg-config) has_program pkg-config && ! shunned pkg-config ;;
    mpich) has_program mpirun ;;
    ninja-build) has_program ninja ;;
    python3-venv) python3 -c 'import ensurepip' 2>/dev/null ;;
    python3-pip) python3 -m pip --version &>/dev/null ;;
    libnanoflann-dev) has_header nanoflann.hpp ;;
    *) if [[ -v modules[$1] ]]; then has_library "${modules[$1]}"; else has_program "$1"; fi ;;
  esac
}

absent() {
  local package
  for package; do provided "$package" || echo "$package"; done
}

give_up() {
  local package module oldest version
  say "missing: $*"
  for package; do
    read -r module _ oldest <<<"${modules[$package]:-}"
    if [[ -n $module ]] && version=$(pkg-config --modversion "$module" 2>/dev/null); then
      say "$module $version is too old: $oldest or later is needed"
    fi
  done
  say "install that, or take the compiler and the libraries from conda, which needs no root:"
  say "  conda env create -f $(printf %q "$root/environment.yml") && conda activate assay"
  exit 3
}

apt_install() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=120)
  has_program apt-get || return
  if ((EUID != 0)); then
    has_program sudo || return
    apt=(sudo "${apt[@]}")
  fi
  say "installing with apt: $*"
  # One unreachable source fails the update, though the others may have all that is needed.
  "${apt[@]}" update </dev/null >&2 || true
  "${apt[@]}" install -y --no-install-recommends "$@" </dev/null >&2
}

# Installs those of these Debian packages that are not provided, or exits 3.
need() {
  local missing
  mapfile -t missing < <(absent "$@")
  ((${#missing[@]} > 0)) || return 0
  if apt_install "${missing[@]}"; then mapfile -t missing < <(absent "${missing[@]}"); fi
  ((${#missing[@]} == 0)) || give_up "${missing[@]}"
}

# pip_install FOLDER REQUIREMENT...: --target needs no venv, and PEP 668 allows it.
pip_install() {
  local folder=$1
  shift
  need python3-pip
  say "installing with pip into $folder: $*"
  rm -rf "$folder"
  PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --target "$folder" "$@" \
    </dev/null >&2 || give_up "$@"
}

has_recent_meson() {
  local version
  version=$(meson --version 2>/dev/null) && printf '1.4\n%s\n' "$version" | sort -CV
}

need_meson() {
  has_recent_meson && return
  PATH=$tools/meson:$PATH
  has_recent_meson && return
  pip_install "$tools/meson" 'meson>=1.4'
  # Beside its package the launcher needs no PYTHONPATH, which a later bare `ninja` would lack.
  mv "$tools/meson/bin/meson" "$tools/meson/meson"
  hash -r
}

has_test_packages() {
  "$1" -c 'import importlib.util as u, sys
needed = ["torch", "numpy", "pytest", "yaml", "safetensors"]
sys.exit(sys.version_info < (3, 10) or not all(map(u.find_spec, needed)))' 2>/dev/null
}

# Sets test_python to an interpreter with those packages, and makes one if there is none.
need_test_python() {
  for test_python in "${ASSAY_PYTHON:-}" "$(command -v python3)" "$tools/python/bin/python"; do
    has_test_packages "$test_python" && return
  done
  say "installing PyTorch and the other packages of the tests into $tools/python"
  rm -rf "$tools/python"
  # conda-forge's PyTorch for the CPU is a third of the size of pip's, which brings CUDA along.
  if has_program micromamba && ! has_program nvidia-smi; then
    micromamba create -qy -p "$tools/python" -c conda-forge python=3.12 'pytorch-cpu>=2.10' numpy pytest \
      pyyaml safetensors nbclient ipykernel >&2
  else
    need python3-venv
    python3 -m venv "$tools/python" && "$test_python" -m pip install --quiet 'torch>=2.10' numpy pytest \
      pyyaml safetensors nbclient ipykernel >&2
  fi </dev/null || give_up torch numpy pytest pyyaml safetensors
}

# The toolkit's installers leave nvcc off the PATH.
find_nvcc() {
  local toolkit
  for toolkit in "${CUDA_HOME:-}" /usr/local/cuda; do
    if ! has_program nvcc && [[ -n $toolkit && -x $toolkit/bin/nvcc ]]; then
      PATH=$PATH:$toolkit/bin
    fi
  done
}

shunned() { [[ -n ${conda_is_aside:-} ]] && from_conda "$1"; }

# Conda's compiler and pkg-config do not see what apt installs. So unless its environment has all
# that the build needs, they give way to the system's. Its Python still runs .py files.
set_conda_aside() {
  local name folder folders first=() last=()
  from_conda "${CXX:-g++}" || from_conda pkg-config || return 0
  [[ -z ${conda_is_aside:-} && -n $(absent "${build_packages[@]}") ]] || return 0
  conda_is_aside=yes
  if from_conda python3; then export ASSAY_PYTHON=${ASSAY_PYTHON:-$(command -v python3)}; fi
  for name in CC CXX AR LD NM RANLIB STRIP CFLAGS CPPFLAGS CXXFLAGS LDFLAGS CMAKE_PREFIX_PATH \
    NVCC_PREPEND_FLAGS; do
    if [[ ${!name:-} == *"$CONDA_PREFIX"/* || ${!name:-} == *-conda-* ]]; then unset "$name"; fi
  done
  IFS=: read -ra folders <<<"$PATH"
  for folder in "${folders[@]}"; do
    if [[ $folder == "$CONDA_PREFIX"/* ]]; then last+=("$folder"); else first+=("$folder"); fi
  done
  folders=("${first[@]}" "${last[@]}")
  PATH=$(IFS=: && echo "${folders[*]}")
}

# All that the program builds with, and any further Debian packages.
need_build_tools() {
  set_conda_aside
  need "${build_packages[@]}" ninja-build python3 "$@"
  need_meson
  find_nvcc
}

# Whether the build folder has each of these NAME=VALUE options.
has_options() {
  python3 - "$build/meson-info/intro-buildoptions.json" "$@" 2>/dev/null <<'EOF'
import json, sys
options = {f"{o['name']}={o['value']}".lower() for o in json.load(open(sys.argv[1]))}
sys.exit(not options.issuperset(map(str.lower, sys.argv[2:])))
EOF
}

builds_cuda() { grep -qs '"cuda"' "$build/meson-info/intro-compilers.json"; }

# configure [NAME=VALUE...]: sets the build folder up, keeping the options that it has already.
configure() {
  local stamp=$build/meson-private/assay-toolchain toolchain previous release
  local setup=(meson setup "${@/#/-D}" "$build" "$root")
  toolchain=$(command -v meson "${CXX:-g++}" nvcc || true)
  previous=$(cat "$stamp" 2>/dev/null || true)
  if [[ $previous == "$toolchain" && -s $build/build.ninja &&
    -s $build/meson-private/coredata.dat ]] && has_options "$@"; then
    return
  fi

  if [[ ! -d $build/meson-private ]]; then
    "${setup[@]}" >&2
  elif [[ -n $previous && $previous != "$toolchain" ]] || ! "${setup[@]}" --reconfigure >&2; then
    # Meson never looks again for a compiler that it has found, nor mends its own files.
    say "setting up $build afresh"
    "${setup[@]}" --wipe >&2
  fi
  echo "$toolchain" >"$stamp"

  if ! has_program nvcc; then
    say "no nvcc on the PATH, in CUDA_HOME or in /usr/local/cuda: this build is CPU-only"
  elif ! builds_cuda && ! has_options cuda=disabled; then
    release=$(nvcc --version 2>/dev/null | sed -n 's/.*release \([0-9.]*\).*/\1/p') || true
    if [[ -n $release ]] && ((${release%%.*} < 12)); then
      say "$(command -v nvcc) is of CUDA $release, and 12 or later is needed: this build is CPU-only"
    else
      say "nvcc does not work (see $build/meson-logs/meson-log.txt): this build is CPU-only"
    fi
  fi
}

# compile [TARGET...]
compile() {
  local work output
  # build_info.cpp records the commit, so Ninja always plans to compile it and to link again.
  work=$(ninja -C "$build" -n "$@" 2>&1 | grep -E 'Compiling|Regenerating' | grep -v build_info) ||
    true
  if [[ -n $work ]]; then
    ninja -C "$build" "$@" >&2
  elif ! output=$(ninja -C "$build" "$@" 2>&1); then
    echo "$output" >&2
    return 1
  fi
}
