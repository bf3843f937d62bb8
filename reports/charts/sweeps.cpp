#include "reports/charts/sweeps.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/format.hpp"

namespace assay {
namespace {

struct SweepCandidate {
  SizeSweep sweep;
  bool has_clash = false;  // two workloads of one size: something else is being swept
};

// By the axis, then by the parameters that stay fixed.
using SweepCandidates = std::map<std::pair<std::string, std::string>, SweepCandidate>;

void add_to_sweep(SweepCandidates& candidates, const WorkloadEntries& workload,
                  const std::string& axis, double size) {
  std::string fixed;
  for (const auto& [name, value] : workload[0].result->params) {
    const bool varies = axis.empty() ? std::holds_alternative<std::int64_t>(value) : name == axis;
    if (!varies) fixed += fmt::format("{}={}\n", name, format_value(value));
  }
  SweepCandidate& candidate = candidates[{axis, fixed}];
  candidate.sweep.param = axis;
  if (!candidate.sweep.points.try_emplace(size, &workload).second) candidate.has_clash = true;
}

std::vector<SizeSweep> all_sweeps(const ProblemEntries& problem) {
  SweepCandidates candidates;
  for (const WorkloadEntries& workload : problem.workloads) {
    const auto timed = std::ranges::find_if(workload, &CaseResult::timed, &Entry::result);
    if (timed == workload.end()) continue;
    const CaseResult& result = *timed->result;
    if (result.working_set_bytes > 0)
      add_to_sweep(candidates, workload, "", result.working_set_bytes);
    for (const auto& [name, value] : result.params) {
      if (!std::holds_alternative<std::string>(value))
        add_to_sweep(candidates, workload, name, result.params.real(name));
    }
  }
  std::vector<SizeSweep> sweeps;
  for (auto& [key, candidate] : candidates) {
    if (!candidate.has_clash && candidate.sweep.points.size() > 1)
      sweeps.push_back(std::move(candidate.sweep));
  }
  return sweeps;
}

bool some_integer_shrinks(const Params& from, const Params& to) {
  return std::ranges::any_of(from, [&](const auto& param) {
    const auto& [name, value] = param;
    return std::holds_alternative<std::int64_t>(value) && to.contains(name) && to.at(name) < value;
  });
}

}  // namespace

bool mixes_shapes(const SizeSweep& sweep) {
  const auto differ = [](const auto& one, const auto& next) {
    return next.first < 2 * one.first && some_integer_shrinks(one.second->front().result->params,
                                                              next.second->front().result->params);
  };
  return std::ranges::adjacent_find(sweep.points, differ) != sweep.points.end();
}

std::vector<SizeSweep> size_sweeps(const ProblemEntries& problem, std::size_t most) {
  std::vector<SizeSweep> all = all_sweeps(problem);
  // One along a parameter is the easier to read. It comes first unless it is a mere pair, since the
  // working set would string several of them together into a zigzag.
  const auto merit = [](const SizeSweep& sweep) {
    const bool has_param = !sweep.param.empty();
    return std::tuple{has_param && sweep.points.size() > 2, sweep.points.size(), has_param};
  };
  std::vector<SizeSweep> chosen;
  std::set<const WorkloadEntries*> shown;
  while (chosen.size() < most && !all.empty()) {
    chosen.push_back(*std::ranges::max_element(all, {}, merit));
    for (const auto& point : chosen.back().points) shown.insert(point.second);
    std::erase_if(all, [&](const SizeSweep& sweep) {
      return std::ranges::count_if(sweep.points, [&](const auto& point) {
               return !shown.contains(point.second);
             }) < 2;
    });
  }
  return chosen;
}

}  // namespace assay
