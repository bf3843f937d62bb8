// A plug-in as the parent and its workers load it: a copy in memory that runs its own code.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "core/plugin.hpp"
#include "plugins/shared_object.hpp"
#include "plugins/workshop.hpp"
#include "worker/scratch_file.hpp"

namespace assay {

// Rebuilding the file or deleting the cache during a run does not reach the copy.
class IsolatedLibrary {
 public:
  // `workshop` is the one that it was linked in, if it was.
  IsolatedLibrary(std::string bytes, std::unique_ptr<Workshop> workshop);
  // A ready-built one. Throws InputError.
  explicit IsolatedLibrary(const std::filesystem::path& file);

  // Throws InputError, also if it would be given other code than it was linked with.
  Plugin load(const std::string& tuning, const std::string& given) const;
  // Once it is loaded: whether its code can read nothing from outside the process.
  bool is_self_contained() const;

 private:
  std::unique_ptr<Workshop> workshop_;
  ScratchFile copy_;
  Imports imports_;
  std::string path_;
};

bool is_loaded(const std::filesystem::path& library);

}  // namespace assay
