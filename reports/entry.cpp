#include "reports/entry.hpp"

#include <algorithm>

namespace assay {

std::string Entry::in_series(const std::string& name) const {
  return series_label.empty() ? name : name + " · " + series_label;
}

std::vector<Entry> entries_of(const Context& context, std::span<const CaseResult> cases,
                              std::span<const std::vector<double>> medians_s) {
  std::vector<Figures> figures = all_figures(context, cases, medians_s);
  std::vector<Entry> entries;
  entries.reserve(cases.size());
  for (std::size_t i = 0; i < cases.size(); ++i) {
    entries.push_back({&context, &cases[i], std::move(figures[i])});
    if (i < medians_s.size()) entries.back().medians_s = medians_s[i];
  }
  for (auto& positions : workload_positions(cases)) {
    std::erase_if(positions, [&](std::size_t i) { return !cases[i].timed(); });
    if (positions.size() < 2) continue;
    const auto time_of = [&](std::size_t i) { return cases[i].time_s; };
    entries[std::ranges::min(positions, {}, time_of)].is_best = true;
  }
  return entries;
}

bool lacks_gpu(const Context& context, const CaseResult& result) {
  return result.verdict.status == Status::kSkipped && result.on_gpu &&
         !context.no_gpu_reason.empty();
}

bool is_left_out(const Context& context, const CaseResult& result) {
  return lacks_gpu(context, result) ||
         (result.other_type && result.verdict.status == Status::kSkipped);
}

}  // namespace assay
