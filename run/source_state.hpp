// Asking git where the user's own files stand.
#pragma once

#include <vector>

#include "plugins/build.hpp"
#include "results/results.hpp"

namespace assay {

constexpr std::size_t kCommitDigits = 12;

// One for each file that the user named. It has no commit outside a repository, or without git.
std::vector<SourceFile> source_states(const std::vector<UsersFile>& files);

}  // namespace assay
