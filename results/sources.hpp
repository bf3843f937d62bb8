// Which version of the user's own code a run measured, in the words of every report.
#pragma once

#include <string>

#include "results/results.hpp"

namespace assay {

// "commit 3f2a9c1b04de with uncommitted changes". Files are named only where they differ in that.
// Empty for a run without files of the user's.
std::string sources_text(const Context& context);

// The commits of the code under test, separated by spaces: the user's, or else assay's.
std::string tested_commits(const Context& context);
bool has_dirty_source(const Context& context);

}  // namespace assay
