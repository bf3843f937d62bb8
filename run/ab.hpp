// `assay ab`: two versions of a user's file, timed in turn in one worker and on the same buffers.
#pragma once

#include <array>
#include <filesystem>

#include "run/revisions.hpp"
#include "run/timed_run.hpp"

namespace assay {

struct AbOptions : TimingOptions {
  std::array<std::string, 2> given;  // OLD and NEW
  std::array<Revision, 2> revisions;
  std::shared_ptr<Checkouts> checkouts;
  std::string unknown_then;  // a --with file of the repository that OLD's revision lacks
  double threshold = 0;      // the least change that counts

  // Resolves them, and adds them to what is to be loaded.
  void add_versions(PluginRequest& plugins);
};

struct AbFolders {
  std::filesystem::path before;
  std::filesystem::path after;
  bool checked_anything = false;
};

// Writes the results of each version into a folder of its own.
AbFolders run_ab(AbOptions options, const Invocation& invocation);

}  // namespace assay
