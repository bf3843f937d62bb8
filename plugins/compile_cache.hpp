// Compiled objects, kept by all that went into them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

// The files that a compiler's -M output lists after its target.
std::vector<std::string> parse_dependencies(std::string_view rule);

struct CachedObject {
  std::string bytes;
  std::string preprocessed;  // a digest of the source as the compiler saw it
};

// One source with one compiler and one set of flags. It has an object for each state of the files
// that the compiler read.
class CacheEntry {
 public:
  explicit CacheEntry(std::string_view key);

  // For the files that the last compilation read, as they are now. Empty if there is none, or it is
  // damaged.
  std::optional<CachedObject> object() const;
  // Does nothing if a dependency has changed since `began`, or if the cache cannot be written.
  void keep(const CachedObject& object, const std::vector<std::string>& dependencies,
            std::filesystem::file_time_type began) const;

 private:
  std::filesystem::path path_for(const std::vector<std::string>& dependencies) const;

  std::string stem_;  // empty without a cache
};

}  // namespace assay
