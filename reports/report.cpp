#include "reports/report.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "reports/wording.hpp"

namespace assay {
namespace {

// The user's label, or else the device if no other series has it, or else the path.
std::vector<std::string> series_labels(std::span<const Series> all) {
  std::vector<std::string> labels;
  for (const Series& series : all) {
    const Context& context = series.results.context;
    const auto on_device = std::ranges::count_if(
        all, [&](const Series& other) { return other.results.context.device == context.device; });
    std::string label = context.label;
    if (label.empty() && on_device == 1) label = context.device;
    if (label.empty()) label = series.source;
    while (std::ranges::count(labels, label) > 0) label += fmt::format(" #{}", labels.size() + 1);
    labels.push_back(std::move(label));
  }
  return labels;
}

// The entries come series by series.
void pair_up_series(WorkloadEntries& entries) {
  std::unordered_map<std::string_view, std::size_t> first_of;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    Entry& entry = entries[i];
    const Entry& first = entries[first_of.try_emplace(entry.result->variant, i).first->second];
    if (entry.series > 0 && first.series == 0 && first.result->timed() && entry.result->timed() &&
        entry.result->time_s > 0 && conditions_difference(*first.result, *entry.result).empty()) {
      entry.over_first_series = first.result->time_s / entry.result->time_s;
    }
  }
  std::ranges::sort(entries, {}, [&](const Entry& entry) {
    return std::pair{first_of.at(entry.result->variant), entry.series};
  });
}

std::vector<ProblemEntries> by_problem(const std::vector<Entry>& entries) {
  std::vector<ProblemEntries> problems;
  std::unordered_map<std::string, std::size_t> problem_of;
  std::unordered_map<std::string, std::size_t> workload_of;
  for (const Entry& entry : entries) {
    const CaseResult& result = *entry.result;
    if (is_left_out(*entry.context, result)) continue;
    const auto problem = problem_of.try_emplace(result.problem, problems.size());
    if (problem.second) problems.push_back({result.problem});
    auto& workloads = problems[problem.first->second].workloads;
    const auto workload = workload_of.try_emplace(workload_identity(result), workloads.size());
    if (workload.second) workloads.emplace_back();
    workloads[workload.first->second].push_back(entry);
  }
  return problems;
}

}  // namespace

Report::Report(std::span<const Series> all) : series(all), labels(series_labels(all)) {
  for (std::size_t s = 0; s < all.size(); ++s) {
    for (Entry& entry :
         entries_of(all[s].results.context, all[s].results.cases, all[s].medians_s)) {
      entry.series = s;
      if (all.size() > 1) entry.series_label = labels[s];
      entries.push_back(std::move(entry));
    }
  }
  problems = by_problem(entries);
  if (all.size() == 1) return;
  for (ProblemEntries& problem : problems) {
    for (WorkloadEntries& workload : problem.workloads) pair_up_series(workload);
  }
}

std::vector<ProblemEntries> by_element_type(const ProblemEntries& problem) {
  std::vector<ProblemEntries> groups;
  for (const WorkloadEntries& workload : problem.workloads) {
    const std::string types = element_types(*workload[0].result);
    auto group = std::ranges::find(groups, types, &ProblemEntries::name);
    if (group == groups.end()) group = groups.insert(group, {types});
    group->workloads.push_back(workload);
  }
  return groups;
}

const WorkloadEntries* leading_workload(const ProblemEntries& problem, std::size_t series,
                                        std::optional<std::string_view> accuracy) {
  const WorkloadEntries* leading = nullptr;
  std::pair<double, double> largest;
  for (const WorkloadEntries& workload : problem.workloads) {
    for (const Entry& entry : workload) {
      const CaseResult& result = *entry.result;
      if (entry.series != series || !result.timed()) continue;
      if (accuracy && result.accuracy != *accuracy) continue;
      // A file that gives no sizes still has its times to go by.
      const std::pair size{result.working_set_bytes,
                           result.working_set_bytes > 0 ? 0 : result.time_s};
      if (leading != nullptr && size <= largest) continue;
      leading = &workload;
      largest = size;
    }
  }
  return leading;
}

std::string other_class_of_baseline(const WorkloadEntries& workload, const Entry& entry) {
  const auto baseline = std::ranges::find_if(workload, [&](const Entry& other) {
    return other.series == entry.series && other.result->variant == entry.result->baseline;
  });
  if (baseline == workload.end() || baseline->result->accuracy == entry.result->accuracy) return "";
  return baseline->result->accuracy;
}

void choose_baseline(std::span<Series> all, const std::string& baseline) {
  const auto is_chosen = [&](const CaseResult& result) {
    return result.variant == baseline || result.problem + "/" + result.variant == baseline;
  };
  bool found = false;
  std::set<std::string> variants;
  for (Series& series : all) {
    std::vector<CaseResult>& cases = series.results.cases;
    for (const CaseResult& result : cases) variants.insert(result.variant);
    for (const auto& positions : workload_positions(cases)) {
      const auto chosen =
          std::ranges::find_if(positions, [&](std::size_t i) { return is_chosen(cases[i]); });
      if (chosen == positions.end()) continue;
      found = true;
      for (const std::size_t i : positions) cases[i].baseline = cases[*chosen].variant;
    }
  }
  if (found) return;
  throw InputError(fmt::format("--baseline '{}' is no variant in these results. Did you mean '{}'?",
                               baseline,
                               nearest_name(baseline, {variants.begin(), variants.end()})));
}

}  // namespace assay
