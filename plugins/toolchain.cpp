#include "plugins/toolchain.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "assay/error.hpp"
#include "base/build_info.hpp"
#include "base/format.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "plugins/tools.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;

// From this capability on, a target with the suffix `a` has the card's own instructions.
constexpr int kFirstWithSuffix = 90;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// The version tells what stands behind a wrapper, such as ccache.
std::string stamp_of(Words command) {
  const fs::path file = fs::canonical(command[0]);
  command.emplace_back("--version");
  return fmt::format("{} {} {} {}", file.string(), file_size(file),
                     last_write_time(file).time_since_epoch().count(),
                     run_program(command).printed);
}

// Where headers are found is left to the compiler's own list of them.
std::string identity_of(Words stamps) {
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "COMPILER_PATH",
                           "GCC_EXEC_PREFIX", "CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH"}) {
    stamps.push_back(variable(name));
  }
  return join(stamps, {"\0", 1});
}

// The number in "sm_90a", "compute_90" or "9.0"; 0 if there is none.
int capability_in(std::string target) {
  std::erase(target, '.');
  const std::size_t digits = target.find_first_of("0123456789");
  return digits == std::string::npos
             ? 0
             : static_cast<int>(std::strtol(target.substr(digits, 4).c_str(), nullptr, 10));
}

std::vector<int> capabilities_in(std::string_view list, char separator) {
  std::vector<int> found;
  for (const std::string& word : split(list, separator)) {
    if (const int capability = capability_in(word); capability > 0) found.push_back(capability);
  }
  return found;
}

// Asked of nvcc, since it may be a wrapper, and apt and conda each have their own layout. Naming
// /usr/include would put it before the C++ library's headers.
std::vector<fs::path> headers_of(const std::string& nvcc) {
  std::vector<fs::path> folders;
  for (const std::string& line :
       split(run_program({nvcc, "--dryrun", "-E", "-x", "cu", "/dev/null"}).printed, '\n')) {
    if (!line.starts_with("#$ INCLUDES=")) continue;
    for (const std::string& word : split(line, '"')) {
      if (!word.starts_with("-I")) continue;
      std::error_code missing;
      const fs::path folder = fs::canonical(word.substr(2), missing);
      if (!missing && folder != "/usr/include") folders.push_back(folder);
    }
  }
  return folders;
}

// It may be of another release than the harness's. pip's has no name without a version.
fs::path runtime_of(const std::string& nvcc) {
  for (const fs::path& headers : headers_of(nvcc)) {
    for (const char* name : {"libcudart.so", "libcudart.so.13", "libcudart.so.12"}) {
      if (fs::path file = headers.parent_path() / "lib" / name; exists(file)) return file;
    }
  }
  return {};
}

std::string gencode(const std::string& target, std::string_view code) {
  return fmt::format("-gencode=arch=compute_{0},code={1}_{0}", target, code);
}

// As in "sm_90a" or "8.0", which give "90a" and "80".
std::string checked_target(const std::string& given, const std::vector<int>& supported) {
  std::string target = with_replaced(with_replaced(std::string(trim(given)), "sm_", ""), ".", "");
  const std::string number = std::to_string(capability_in(target));
  if (std::ranges::count(supported, capability_in(target)) > 0 &&
      (target == number || target == number + "a" || target == number + "f")) {
    return target;
  }
  Words known;
  for (const int capability : std::set(supported.begin(), supported.end()))
    known.push_back(std::to_string(capability));
  throw InputError(fmt::format("--arch takes targets such as 80,90a, not '{}'. This nvcc has: {}",
                               excerpt(given), join(known, ", ")));
}

}  // namespace

Words gencode_flags(const std::string& targets, const std::vector<int>& capabilities,
                    const std::vector<int>& supported) {
  std::set<std::string> flags;
  for (const std::string& given : targets.empty() ? Words() : split(targets, ',')) {
    const std::string target = checked_target(given, supported);
    flags.insert({gencode(target, "sm"), gencode(target, "compute")});
  }
  for (const int capability : targets.empty() ? capabilities : std::vector<int>()) {
    if (std::ranges::count(supported, capability) > 0) {
      flags.insert(
          gencode(std::to_string(capability) + (capability >= kFirstWithSuffix ? "a" : ""), "sm"));
      continue;
    }
    // The driver compiles PTX for a card that is newer than the toolkit.
    int newest = 0;
    for (const int older : supported)
      newest = older < capability ? std::max(newest, older) : newest;
    if (newest > 0) flags.insert(gencode(std::to_string(newest), "compute"));
  }
  if (flags.empty())
    throw MachineError("this nvcc is too new for the GPU. Install an older CUDA Toolkit");
  return {flags.begin(), flags.end()};
}

Toolchain host_toolchain() {
  Words words = split(variable("CXX"), ' ');
  std::erase(words, "");
  if (words.empty()) words = {"c++"};
  const auto program = find_program(words[0]);
  if (!program)
    throw MachineError(words[0] + " was not found: install a C++20 compiler, or set CXX");
  words[0] = *program;
  const std::string identity = identity_of({stamp_of(words)});
  for (const std::string& flag : split(variable("CPPFLAGS"), ' ')) {
    if (!flag.empty()) words.push_back(flag);
  }
  words.insert(words.end(), {"-std=c++20", "-O3", "-fno-math-errno", "-fPIC", "-fopenmp"});
  // A .cpp file may call the CUDA runtime, which is loaded already.
  if (const auto nvcc = find_tool(kNvcc)) {
    for (const fs::path& headers : headers_of(*nvcc))
      words.insert(words.end(), {"-isystem", headers});
  }
  return {false, words, identity};
}

Toolchain cuda_toolchain(const std::string& targets, std::vector<int> capabilities) {
  if (build_info().cuda_compiler.empty()) {
    if (build_info().is_prebuilt) require_tool(kNvcc);
    throw MachineError(
        fmt::format("this build of assay has no CUDA, so it cannot run a .cu file. {}",
                    build_info().is_prebuilt ? "It found no runtime of CUDA 12 or 13"
                                             : "Build it with nvcc on the PATH"));
  }
  const std::string nvcc = require_tool(kNvcc);
  const fs::path runtime = runtime_of(nvcc);
  Words words{nvcc,
              "-std=c++20",
              "-O3",
              "-lineinfo",
              "--expt-relaxed-constexpr",
              "--extended-lambda",
              runtime.empty() ? "-cudart=shared" : "-cudart=none",
              "-Xcompiler=-fPIC,-fopenmp"};
  Words stamps{stamp_of({nvcc})};
  // It crashes on CUB's reductions otherwise.
  if (stamps[0].find("release 12.0,") != std::string::npos) std::erase(words, "-lineinfo");
  if (capabilities.empty()) capabilities = capabilities_in(build_info().gpu_targets, ',');
  const std::vector<int> supported =
      capabilities_in(run_program({nvcc, "--list-gpu-arch"}).printed, '\n');
  for (std::string& flag : gencode_flags(targets, capabilities, supported))
    words.push_back(std::move(flag));
  if (const auto host = find_program("gcc")) stamps.push_back(stamp_of({*host}));
  return {true, words, identity_of(stamps),
          !(variable("NVCC_PREPEND_FLAGS") + variable("NVCC_APPEND_FLAGS")).empty(), runtime};
}

}  // namespace assay
