#include "plugins/compile_cache.hpp"

#include <algorithm>

#include "assay/error.hpp"
#include "base/cache_folder.hpp"
#include "base/digest.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kMaxDependencyBytes = std::int64_t{1} << 30;

}  // namespace

std::vector<std::string> parse_dependencies(std::string_view rule) {
  std::vector<std::string> files(1);
  for (std::size_t i = std::min(rule.find(':'), rule.size()) + 1; i < rule.size(); ++i) {
    const std::string_view pair = rule.substr(i, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      files.back() += rule[++i];
    } else if (pair == "\\\n" || trim(pair.substr(0, 1)).empty()) {
      files.emplace_back();
    } else {
      files.back() += rule[i];
    }
  }
  std::erase(files, "");
  return files;
}

CacheEntry::CacheEntry(std::string_view key) {
  if (const auto folder = cache_folder("objects")) stem_ = *folder / Digest().add(key).hex();
}

fs::path CacheEntry::path_for(const std::vector<std::string>& dependencies) const {
  Digest digest;
  for (const std::string& file : dependencies)
    digest.add(file).add(read_file(file, kMaxDependencyBytes));
  return stem_ + "-" + digest.hex() + ".o";
}

// An object is followed by the digest of its source, and then by that of both.
std::optional<CachedObject> CacheEntry::object() const {
  if (stem_.empty()) return std::nullopt;
  const std::size_t digits = Digest().hex().size();
  try {
    const auto dependencies = split(read_file(stem_ + ".deps", kMaxDependencyBytes), '\0');
    const std::string kept = read_file(path_for(dependencies), kMaxDependencyBytes);
    if (kept.size() < 2 * digits) return std::nullopt;
    const std::string both = kept.substr(0, kept.size() - digits);
    if (!kept.ends_with(Digest().add(both).hex())) return std::nullopt;
    return CachedObject{both.substr(0, both.size() - digits), both.substr(both.size() - digits)};
  } catch (const InputError&) {
    return std::nullopt;  // it was never compiled, or a dependency is gone
  }
}

void CacheEntry::keep(const CachedObject& object, const std::vector<std::string>& dependencies,
                      fs::file_time_type began) const {
  // A time far in the future comes from another machine's clock, not from an edit.
  const fs::file_time_type soon = fs::file_time_type::clock::now() + std::chrono::minutes(1);
  const auto was_edited = [&](const std::string& file) {
    const fs::file_time_type written = fs::last_write_time(file);
    return written > began && written <= soon;
  };
  const auto store = [](const fs::path& file, const std::string& bytes) {
    write_file(file, bytes);
    make_private(file);
  };
  try {
    if (stem_.empty()) return;
    const fs::path path = path_for(dependencies);
    if (std::ranges::any_of(dependencies, was_edited)) return;
    const std::string both = object.bytes + object.preprocessed;
    store(path, both + Digest().add(both).hex());
    store(stem_ + ".deps", join(dependencies, {"\0", 1}));
  } catch (const std::runtime_error&) {
    return;  // the cache is full or read-only, or a dependency is gone
  }
}

}  // namespace assay
