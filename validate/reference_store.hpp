// Solved references on disk, so that an edit, a repeat or another setting need not solve again.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "assay/problem.hpp"

namespace assay {

// $ASSAY_STORE_GB, or 8 GB. Throws InputError if that is no number.
double store_capacity_bytes();

class StoredReference {
 public:
  // `problem_code` is a digest of the code that solves it.
  StoredReference(const Workload& workload, const std::string& problem_code,
                  const std::filesystem::path& folder, double capacity_bytes);

  // Empty if there is none, or it is damaged.
  std::optional<Expected> read() const;
  // Keeps it if solving took much longer than writing will, and makes room by dropping the entries
  // that were used longest ago. A failure loses only the entry.
  void offer(const Expected& expected, double solve_s) const;

 private:
  std::filesystem::path path_;
  double capacity_bytes_;
};

}  // namespace assay
