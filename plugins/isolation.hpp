// A plug-in as the host loads it: a copy in memory that runs its own code.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "base/scratch_file.hpp"
#include "plugins/workshop.hpp"

namespace assay {

// Rebuilding the file or deleting the cache during a run does not reach the copy.
class IsolatedLibrary {
 public:
  // `workshop` is the one that it was linked in, if it was.
  IsolatedLibrary(std::string bytes, std::unique_ptr<Workshop> workshop);
  // A ready-built one. Throws InputError.
  explicit IsolatedLibrary(const std::filesystem::path& file);

  // For this process's descendants, while it exists.
  const std::string& path() const { return path_; }

 private:
  std::unique_ptr<Workshop> workshop_;
  ScratchFile copy_;
  std::string search_path_;
  std::string path_;
};

// In the host, of such a copy. Its Register objects run, and it stays loaded. Returns whether its
// code can read nothing from outside the process. Throws InputError, also if it would be given
// other code than it was linked with.
bool load_isolated(const std::string& path);

}  // namespace assay
