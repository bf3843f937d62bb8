// Wrong outputs that can be made for any problem, by spoiling the right one.
#pragma once

#include <vector>

#include "assay/problem.hpp"
#include "results/results.hpp"

namespace assay {

// One result for each way of spoiling each output, under the class that is most lenient to it, and
// one for lost precision: kWrong if it was caught, and kSkipped if it cannot apply or changes
// nothing. Anything else is a survivor. Throws std::runtime_error if the right output itself,
// rounded to its type, does not pass.
std::vector<CaseResult> judge_generic_mutants(const Workload& workload);

}  // namespace assay
