#include "reports/solutions.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "results/figures.hpp"

namespace assay {
namespace {

struct Score {
  bool fell_short = false;  // it failed a workload, or declined one that another variant passed
  bool only_reference_operations = true;
  std::int64_t speedups = 0;
  double log_speedup = 0;  // their sum

  bool is_right() const { return !fell_short; }
  bool is_faster() const { return is_right() && log_speedup > 0; }
};

std::vector<Score> scores_of(const Results& results) {
  std::set<std::string> passed;  // workloads
  for (const CaseResult& one : results.cases) {
    if (one.verdict.status == Status::kPass) passed.insert(workload_identity(one));
  }
  const std::vector<Figures> figures = all_figures(results.context, results.cases);
  std::map<std::pair<std::string, std::string>, Score> by_name;
  for (std::size_t i = 0; i < results.cases.size(); ++i) {
    const CaseResult& one = results.cases[i];
    const Status status = one.verdict.status;
    const bool could_run = passed.contains(workload_identity(one)) &&
                           (!one.on_gpu || results.context.no_gpu_reason.empty());
    if (!one.is_solution || (status == Status::kSkipped && !could_run)) continue;
    Score& score = by_name[{one.problem, one.variant}];
    score.fell_short |= status != Status::kPass;
    score.only_reference_operations &= one.only_reference_operations;
    if (const auto& speedup = figures[i].speedup) {
      ++score.speedups;
      score.log_speedup += std::log(speedup->ratio);
    }
  }
  std::vector<Score> scores;
  scores.reserve(by_name.size());
  for (const auto& [name, score] : by_name) scores.push_back(score);
  return scores;
}

}  // namespace

std::vector<std::string> solution_lines(const Results& results) {
  if (std::ranges::none_of(results.cases, &CaseResult::is_solution)) return {};
  const std::vector<Score> scores = scores_of(results);
  if (scores.empty()) return {};
  const auto percent = [&](std::int64_t count) {
    return std::lround(100.0 * static_cast<double>(count) / static_cast<double>(scores.size()));
  };
  const std::int64_t right = std::ranges::count_if(scores, &Score::is_right);
  const std::int64_t faster = std::ranges::count_if(scores, &Score::is_faster);
  std::vector<std::string> lines{fmt::format(
      "{} of {} right ({}%)", right, counted(std::ssize(scores), "solution"), percent(right))};
  if (std::ranges::any_of(scores, [](const Score& one) { return one.speedups > 0; }))
    lines[0] +=
        fmt::format(", {} right and faster than the baseline ({}%)", faster, percent(faster));
  const std::int64_t borrowed = std::ranges::count_if(
      scores, [](const Score& one) { return one.is_right() && one.only_reference_operations; });
  if (borrowed > 0) {
    lines.push_back(fmt::format("{} of the right ones only {} the reference's operations", borrowed,
                                borrowed == 1 ? "calls" : "call"));
  }
  return lines;
}

}  // namespace assay
