#include "tests/support/support.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <stdexcept>
#include <system_error>

#include "plugins/installation.hpp"

namespace assay::testing {
namespace {

// As a host has them. The linker drops a library that no test names.
[[maybe_unused]] void* const built_ins =
    dlopen(installation().built_ins.c_str(), RTLD_NOW | RTLD_GLOBAL);

}  // namespace

namespace fs = std::filesystem;

TempDir::TempDir() {
  std::string name = fs::temp_directory_path() / "assay-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
  path_ = name;
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

::testing::AssertionResult contains(std::string_view text, std::string_view part) {
  if (text.find(part) != std::string_view::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "\"" << part << "\" is not in:\n" << text;
}

fs::path source_path(std::string_view relative) { return fs::path(ASSAY_SOURCE_DIR) / relative; }

}  // namespace assay::testing
