#include "run/turns.hpp"

#include <algorithm>
#include <map>

namespace assay {

std::vector<Turn> turns_of(const Plan& plan) {
  std::vector<Turn> turns;
  std::vector<std::vector<Turn>> apart;  // those of each solution of the current problem
  std::map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < plan.size(); ++i) {
    PlannedWorkload shared = plan[i];
    std::erase_if(shared.cases, runs_apart);
    for (const CaseResult& one : plan[i].cases) {
      if (!runs_apart(one)) continue;
      Turn turn{i, shared, one.problem + "/" + one.variant};
      turn.part.cases = {one};
      const std::size_t place = places.try_emplace(one.variant, places.size()).first->second;
      apart.resize(places.size());
      apart[place].push_back(std::move(turn));
    }
    if (!shared.cases.empty()) turns.push_back({i, std::move(shared)});
    if (i + 1 < plan.size() && plan[i + 1].problem == plan[i].problem) continue;
    for (std::vector<Turn>& own : apart) std::ranges::move(own, std::back_inserter(turns));
    apart.clear();
    places.clear();
  }
  return turns;
}

}  // namespace assay
