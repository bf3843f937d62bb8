#include "results/doubts.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "results/figures.hpp"

namespace assay {
namespace {

// Less than this is printed as 100%.
constexpr double kOverTheLimit = 1.005;
// Of the cache: the last writes, which have not reached memory when the clock stops.
constexpr double kUnwrittenShare = 0.25;

// The share of the limit, without what the cache could have served.
double share_beyond_cache(const Context& context, const CaseResult& result) {
  const Figures figures = case_figures(context, result, nullptr);
  if (!figures.limit || figures.limit->share <= kOverTheLimit) return 0;
  const Ceilings& ceilings = result.on_gpu ? context.gpu_ceilings : context.cpu_ceilings;
  const double unwritten = kUnwrittenShare * ceilings.cache_bytes;
  CaseResult beyond = result;
  beyond.work.bytes = figures.cached ? 0 : std::max(result.work.bytes - unwritten, 0.0);
  return case_figures(context, beyond, nullptr).limit.value_or(Limit{}).share;
}

}  // namespace

std::vector<std::string> doubts_about(const Context& context, const CaseResult& result) {
  std::vector<std::string> doubts;
  if (result.verdict.status != Status::kPass) return doubts;
  if (share_beyond_cache(context, result) > kOverTheLimit) {
    doubts.emplace_back(
        "over 100% of the limit, which the cache cannot explain: it does less work than the model "
        "counts, or uses units faster than the measured ceiling");
  }
  if (result.verdict.bound_used > 0.5) {
    doubts.emplace_back("it uses over half its bound, so it may be less accurate than its class");
  }
  if (result.late_gates > 0) {
    doubts.push_back(
        fmt::format("the gate timed out in {} of {}, so those include the host's delays",
                    result.late_gates, counted(std::ssize(result.samples_s), "sample")));
  }
  if (result.verdict.unchecked > 0) {
    doubts.push_back(fmt::format("the bound is too wide to check {}",
                                 counted(result.verdict.unchecked, "element")));
  }
  return doubts;
}

std::vector<std::string> case_warnings(const Context& context, const CaseResult& result) {
  std::vector<std::string> warnings = result.warnings;
  for (std::string& doubt : doubts_about(context, result)) warnings.push_back(std::move(doubt));
  return warnings;
}

}  // namespace assay
