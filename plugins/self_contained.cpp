#include "plugins/self_contained.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>

#include "base/text.hpp"

namespace assay {
namespace {

constexpr const char* kComputingLibraries =
    "libm. libmvec. libgomp. libomp. libgcc_s. libcudart. ld-linux";
// These can read, but only through the names that follow.
constexpr const char* kCppLibraries = "libstdc++. libfmt. libassay.";
constexpr const char* kReadingNames =
    "fstream filebuf basic_file filesystem St3cin St4wcin random_device system_clock";
// Of the C library, or a sanitizer that stands in for it: what computes, prints or waits.
constexpr const char* kCLibraries = "libc. libpthread. libasan.";
constexpr const char* kComputingFunctions =
    "mem str bcmp malloc calloc realloc free aligned_alloc posix_memalign qsort abs labs ldexp "
    "frexp modf printf fprintf sprintf snprintf vsnprintf puts fputs fputc putchar fwrite fflush "
    "stderr stdout abort exit usleep nanosleep pthread_ __mem __str __printf __fprintf __sprintf "
    "__snprintf __vsnprintf __cxa_ __assert __stack_chk __errno_location __libc_single_threaded "
    "_Zn _Zd";

bool starts_with_one_of(const std::string& text, const char* starts) {
  return std::ranges::any_of(split(starts, ' '),
                             [&](const std::string& start) { return text.starts_with(start); });
}

}  // namespace

bool is_self_contained(void* library, const std::vector<std::string>& imported) {
  return std::ranges::all_of(imported, [&](const std::string& name) {
    // Its own libraries first, since a program has copies of the variables that it uses.
    const void* address = dlsym(library, name.c_str());
    Dl_info found{};
    // A weak symbol may have no definition, and a thread's variable lies in no library.
    if (dladdr(address != nullptr ? address : dlsym(RTLD_DEFAULT, name.c_str()), &found) == 0)
      return true;
    const std::string home = std::filesystem::path(found.dli_fname).filename();
    const auto is_in_name = [&](const std::string& part) {
      return name.find(part) != std::string::npos;
    };
    if (starts_with_one_of(home, kCppLibraries))
      return std::ranges::none_of(split(kReadingNames, ' '), is_in_name);
    return starts_with_one_of(home, kComputingLibraries) ||
           (starts_with_one_of(home, kCLibraries) && starts_with_one_of(name, kComputingFunctions));
  });
}

}  // namespace assay
