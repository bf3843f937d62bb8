#include "base/cache_folder.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

namespace assay {
namespace {

namespace fs = std::filesystem;

fs::path path_in_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? fs::absolute(value) : fs::path();
}

fs::path default_cache() {
  if (const fs::path all = path_in_variable("XDG_CACHE_HOME"); !all.empty()) return all / "assay";
  const fs::path home = path_in_variable("HOME");
  return home.empty() ? fs::absolute(".assay-cache") : home / ".cache/assay";
}

bool is_own_and_private(const fs::path& folder) {
  struct stat found {};
  return stat(folder.c_str(), &found) == 0 && S_ISDIR(found.st_mode) && found.st_uid == geteuid() &&
         ((found.st_mode & (S_IRWXG | S_IRWXO)) == 0 || chmod(folder.c_str(), S_IRWXU) == 0);
}

}  // namespace

std::optional<fs::path> cache_folder(const char* name) {
  const fs::path chosen = path_in_variable("ASSAY_CACHE");
  const fs::path cache = chosen.empty() ? default_cache() : chosen;
  std::error_code ignored;
  // One that the user chose and made may have other uses.
  if (fs::create_directories(cache, ignored) || chosen.empty()) is_own_and_private(cache);
  const fs::path folder = cache / name;
  mkdir(folder.c_str(), S_IRWXU);
  return is_own_and_private(folder) ? std::optional(fs::canonical(folder)) : std::nullopt;
}

void make_private(const fs::path& file) { chmod(file.c_str(), S_IRUSR | S_IWUSR); }

}  // namespace assay
