// A case folder that is written aside and moved into place when it is whole, since only then are
// the names of a problem's own files known.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "run/claim.hpp"

namespace assay {

// The caller holds the lock of `folder`.
class StagedCase {
 public:
  // Throws InputError if the folder holds a case that may not be overwritten.
  StagedCase(std::filesystem::path folder, bool overwrite);
  StagedCase(const StagedCase&) = delete;
  StagedCase& operator=(const StagedCase&) = delete;
  ~StagedCase();

  const std::filesystem::path& place() const { return place_; }
  // The same for a file of that name.
  void claim(const std::filesystem::path& name) const { claim_.file(folder_ / name); }
  // The same for each that has been written so far. Returns their names.
  std::vector<std::string> claim_written() const;
  // Takes the place of the earlier case.
  void commit();

 private:
  std::filesystem::path folder_;
  std::filesystem::path place_;
  Claim claim_;
};

}  // namespace assay
