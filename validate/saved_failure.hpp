// Keeping a wrong output, with all that it takes to look into it.
#pragma once

#include <filesystem>

#include "assay/problem.hpp"
#include "results/results.hpp"

namespace assay {

// As a case folder with expected/ and bound/. `result` gets its place, or why it was not saved.
void save_failure(const std::filesystem::path& folder, const Workload& workload,
                  const Expected& expected, const Arrays& outputs, CaseResult& result);

}  // namespace assay
