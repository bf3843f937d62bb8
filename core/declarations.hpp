// What a problem's declaration must satisfy. Each of these throws InputError.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "assay/problem.hpp"

namespace assay {

// That the name is a plain one, and that with its `scope` and `suffix` it is not among those
// `taken`.
void claim_name(std::set<std::string>& taken, std::string_view kind, const std::string& scope,
                const std::string& name, const std::string& suffix = "");

void check_problem(const Problem& problem);  // all but its arrays
void check_arrays(const Problem& problem);

}  // namespace assay
