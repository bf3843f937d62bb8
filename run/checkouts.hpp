// A private folder for the git revisions of one command, which is gone when the command is.
#pragma once

#include <filesystem>
#include <memory>

#include "plugins/workshop.hpp"

namespace assay {

// It is in the cache, under a name that the next command will have too, so that what was compiled
// from it is found again.
class Checkouts {
 public:
  // Throws MachineError.
  Checkouts();
  Checkouts(const Checkouts&) = delete;
  Checkouts& operator=(const Checkouts&) = delete;
  ~Checkouts();

  const std::filesystem::path& folder() const { return folder_; }

 private:
  std::unique_ptr<Workshop> outside_cache_;
  std::filesystem::path folder_;
};

}  // namespace assay
