#include "run/watched_files.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <ctime>
#include <set>

namespace assay {
namespace {

std::int64_t nanoseconds(const timespec& time) {
  return time.tv_sec * std::int64_t{1'000'000'000} + time.tv_nsec;
}

// Unlike the time of its last write, it moves when an older copy takes the file's place. 0 if there
// is no such file.
std::int64_t stamp_of(const std::filesystem::path& file) {
  struct stat status {};
  return stat(file.c_str(), &status) == 0 ? nanoseconds(status.st_ctim) : 0;
}

}  // namespace

bool is_editable_source(const std::filesystem::path& file) {
  static const std::set<std::filesystem::path> extensions{
      ".py", ".cu", ".cuh", ".cpp", ".cc", ".cxx", ".c", ".hpp", ".h", ".inl", ".ptx"};
  return extensions.contains(file.extension());
}

void WatchedFiles::begin() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);  // which files are stamped by
  began_ns_ = nanoseconds(now);
  for (auto& [file, stamp] : stamps_) stamp = stamp_of(file);
}

void WatchedFiles::add(const std::filesystem::path& file) {
  if (stamps_.contains(file)) return;
  const std::int64_t stamp = stamp_of(file);
  stamps_[file] = stamp < began_ns_ ? stamp : -1;
}

void WatchedFiles::add_sources_in(const std::filesystem::path& folder) {
  std::error_code ignored;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder, ignored)) {
    if (is_editable_source(file)) add(file);
  }
}

bool WatchedFiles::has_changed() const {
  return std::ranges::any_of(stamps_,
                             [](const auto& one) { return stamp_of(one.first) != one.second; });
}

}  // namespace assay
