// Selectors, applied to the cases of results files rather than to the registry.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "results/results.hpp"

namespace assay {

// Here a selector may also be a whole id. No selectors take every case.
class Selection {
 public:
  explicit Selection(std::vector<std::string> selectors) : selectors_(std::move(selectors)) {}

  bool takes(const CaseResult& result);
  // Throws InputError, suggesting the nearest name, for a selector that has taken nothing.
  void require_all_used() const;

 private:
  std::vector<std::string> selectors_;
  std::set<std::string> used_;
  std::set<std::string> names_;
};

}  // namespace assay
