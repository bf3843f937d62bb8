// The files that a watched run depends on, and whether one has changed since the run began.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>

namespace assay {

class WatchedFiles {
 public:
  // From now on, a change counts.
  void begin();
  // One that is first added after it has been changed counts as changed.
  void add(const std::filesystem::path& file);
  // Those with the extension of a source.
  void add_sources_in(const std::filesystem::path& folder);
  bool has_changed() const;

 private:
  std::int64_t began_ns_ = 0;
  std::map<std::filesystem::path, std::int64_t> stamps_;
};

bool is_editable_source(const std::filesystem::path& file);

}  // namespace assay
