// A reference in Python, which keeps its answers and judges by them.
#pragma once

#include "core/registry.hpp"

namespace assay::python {

// `key` is the package's name for the problem.
Solver solver_for(const std::string& key);

// As Problem::judge.
Verdict judge_by_answer(const Workload& workload, const Expected& expected, const Arrays& outputs);

}  // namespace assay::python
