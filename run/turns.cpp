#include "run/turns.hpp"

#include <algorithm>
#include <map>
#include <numeric>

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

Gathering::Gathering(const Plan& plan, std::vector<CaseResult>& cases)
    : plan_(plan), cases_(cases), earlier_(cases.size()), counts_(plan.size()) {}

std::span<CaseResult> Gathering::add(std::size_t workload, const std::vector<CaseResult>& done) {
  const std::span<CaseResult> known = of(workload);
  cases_.insert(cases_.begin() + (known.data() - cases_.data()) + std::ssize(known), done.begin(),
                done.end());
  counts_[workload] += done.size();
  return of(workload).last(done.size());
}

std::span<CaseResult> Gathering::of(std::size_t workload) const {
  const std::size_t first = std::accumulate(counts_.data(), &counts_[workload], earlier_);
  return std::span(cases_).subspan(first, counts_[workload]);
}

bool Gathering::is_whole(std::size_t workload) const {
  return counts_[workload] == plan_[workload].cases.size();
}

std::vector<std::span<CaseResult>> Gathering::cut_short() const {
  std::vector<std::span<CaseResult>> found;
  for (std::size_t i = 0; i < counts_.size(); ++i) {
    if (counts_[i] > 0 && !is_whole(i)) found.push_back(of(i));
  }
  return found;
}

}  // namespace assay
