// What variants hold, refuse and assume, in words.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "results/results.hpp"

namespace assay {

using Standings = std::map<std::string, FamilyResult>;

// Of one variant over several workloads: for each family, the worst.
void merge_standings(Standings& whole, const Standings& part);
// Each is a kind of note and its text: {"holds", "memory, values"}. A failure has a note of its
// own.
std::vector<std::pair<std::string, std::string>> standing_notes(const Standings& standings);
// What the second has stopped holding, or has begun to assume; empty if nothing.
std::string lost_standing(const Standings& before, const Standings& after);

}  // namespace assay
