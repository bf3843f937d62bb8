#include "run/winners.hpp"

#include <algorithm>
#include <map>

#include "base/format.hpp"
#include "base/text.hpp"
#include "results/figures.hpp"

namespace assay {
namespace {

// By the name without its settings, fastest first.
std::map<std::string, std::vector<CaseResult>> rankings(const PlannedWorkload& planned,
                                                        std::span<const CaseResult> cases) {
  std::map<std::string, std::vector<CaseResult>> ranked;
  for (const CaseResult& one : planned.cases) {
    const auto result = std::ranges::find(cases, one.id, &CaseResult::id);
    if (!one.tuning.empty() && result != cases.end() && result->timed())
      ranked[one.variant_id().name].push_back(*result);
  }
  for (auto& [name, contenders] : ranked) std::ranges::sort(contenders, {}, &CaseResult::time_s);
  return ranked;
}

}  // namespace

void fail_hopeless_tunings(std::span<CaseResult> latest, std::span<const CaseResult> all) {
  for (CaseResult& result : latest) {
    if (result.mishap != Mishap::kRefusedLaunch || result.verdict.status != Status::kSkipped)
      continue;
    if (std::ranges::none_of(all, [&](const CaseResult& other) {
          return other.verdict.status == Status::kPass && other.version == result.version &&
                 other.variant_id().name == result.variant_id().name &&
                 workload_identity(other) == workload_identity(result);
        }))
      result.verdict = {Status::kCrashed, "no setting passes: " + result.verdict.reason};
  }
}

PlannedWorkload finalists(const PlannedWorkload& planned, std::span<const CaseResult> cases) {
  PlannedWorkload best = planned;
  best.cases.clear();
  for (const auto& [name, contenders] : rankings(planned, cases)) {
    for (const CaseResult& one :
         std::span(contenders).first(std::min<std::size_t>(contenders.size(), 2)))
      best.cases.push_back(*std::ranges::find(planned.cases, one.id, &CaseResult::id));
  }
  return best;
}

std::string name_winners(const PlannedWorkload& finalists, std::span<const CaseResult> again) {
  std::string lines;
  for (const auto& [name, contenders] : rankings(finalists, again)) {
    const CaseResult& winner = contenders[0];
    lines += fmt::format("winner of {}: {}, {} when timed again", finalists.id_of(name),
                         winner.tuning, format_seconds(winner.time_s));
    if (contenders.size() > 1) {
      lines += fmt::format("; {} is {:.1f}% behind", contenders[1].tuning,
                           100 * (contenders[1].time_s / winner.time_s - 1));
    }
    lines += "\n";
  }
  return lines;
}

}  // namespace assay
