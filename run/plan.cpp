#include "run/plan.hpp"

#include <regex.h>

#include <algorithm>
#include <memory>
#include <set>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "core/selector.hpp"
#include "core/settings.hpp"

namespace assay {
namespace {

[[noreturn]] void refuse_selector(const Catalog& catalog, const std::string& selector) {
  std::vector<std::string> names;
  for (const ProblemInfo& problem : catalog.problems) {
    if (selector == problem.name) throw InputError(selector + " has no variants");
    names.push_back(problem.name);
    for (const VariantInfo& variant : problem.variants) {
      names.push_back(problem.name + "/" + variant.id.shown());
      if (selector == variant.id.shown())
        throw InputError(
            fmt::format("'{}' is a variant. Did you mean '{}'?", selector, names.back()));
    }
  }
  throw InputError(fmt::format("'{}' matches nothing in this build. Did you mean '{}'?", selector,
                               nearest_name(selector, names)));
}

void require_known_keys(const Request& request, const std::vector<ProblemInfo>& selected) {
  std::vector<Param> declared;
  for (const ProblemInfo& problem : selected) {
    for (const ParamInfo& param : problem.params) {
      if (std::ranges::count(declared, param.name, &Param::name) == 0)
        declared.push_back({param.name});
    }
  }
  for (const std::string& text : request.settings) find_param(declared, parse_setting(text).key);
}

// Its sizes are unknown, so its ids have none.
PlannedWorkload lost_workload(const ProblemInfo& problem, const Loss& loss) {
  if (problem.variants.empty()) throw InputError(problem.name + ": " + loss.verdict.reason);
  PlannedWorkload lost{.problem = problem.name, .params = problem.defaults};
  for (const VariantInfo& variant : problem.variants) {
    lost.cases.push_back({.id = lost.id_of(variant.id.shown()),
                          .problem = problem.name,
                          .variant = variant.id.shown(),
                          .params = problem.defaults,
                          .verdict = loss.verdict,
                          .on_gpu = variant.side == Side::kGpu,
                          .tuning = variant.id.tuning,
                          .version = variant.id.version,
                          .mishap = loss.mishap,
                          .is_solution = variant.is_solution});
  }
  return lost;
}

// As Google Benchmark's --benchmark_filter: a POSIX extended expression, found anywhere in the id.
void apply_filter(const std::string& filter, Plan& plan) {
  if (filter.empty() || filter == "all") return;
  const bool negated = filter.starts_with('-');
  regex_t compiled{};
  if (regcomp(&compiled, filter.c_str() + (negated ? 1 : 0), REG_EXTENDED | REG_NOSUB) != 0) {
    throw InputError(fmt::format("the filter '{}' is not a regular expression", filter));
  }
  const std::unique_ptr<regex_t, void (*)(regex_t*)> expression(&compiled, regfree);
  drop_cases(plan, [&](const CaseResult& one) {
    return (regexec(expression.get(), one.id.c_str(), 0, nullptr, 0) == 0) == negated;
  });
  if (plan.empty()) {
    throw InputError(fmt::format("the filter '{}' matches no case; --dry-run lists them", filter));
  }
}

}  // namespace

std::vector<ProblemInfo> select(const Catalog& catalog, const std::vector<std::string>& selectors,
                                bool needs_variants) {
  std::vector<ProblemInfo> selected;
  std::set<std::string> used;
  for (ProblemInfo problem : catalog.problems) {
    std::erase_if(problem.variants, [&](const VariantInfo& variant) {
      bool wanted = selectors.empty();
      for (const std::string& selector : selectors) {
        if (!selects(selector, problem.name, variant.id)) continue;
        used.insert(selector);
        wanted = true;
      }
      return !wanted;
    });
    const bool named = !needs_variants && std::ranges::count(selectors, problem.name) > 0;
    if (named) used.insert(problem.name);
    if (named || !problem.variants.empty()) selected.push_back(std::move(problem));
  }
  for (const std::string& selector : selectors) {
    if (!used.contains(selector)) refuse_selector(catalog, selector);
  }
  return selected;
}

Job Request::job(Task task) const {
  return {{.input = input, .columns = columns, .seed = static_cast<std::uint64_t>(seed)},
          task,
          {},
          {},
          Sizing(*this)};
}

Plan make_plan(Supervisor& supervisor, const Request& request, const Tell& tell) {
  const std::vector<ProblemInfo> selected =
      select(supervisor.catalog(), request.selectors, request.needs_variants);
  if (!request.input.empty() && selected.size() > 1)
    throw InputError("--input belongs to one problem, so select just that one");
  if (request.input.empty() && !request.columns.empty())
    throw InputError("--columns needs --input");
  require_known_keys(request, selected);
  Plan plan;
  std::set<std::string> told;
  const auto hears = [&](Message& message) {
    if (auto* planned = std::get_if<PlannedWorkload>(&message)) plan.push_back(std::move(*planned));
    if (const auto* note = std::get_if<Note>(&message);
        note != nullptr && tell && told.insert(note->text).second)
      tell("note: " + note->text);
  };
  for (const ProblemInfo& problem : selected) {
    Job job = request.job(Task::kPlan);
    job.problem = problem.name;
    for (const VariantInfo& variant : problem.variants) job.variants.push_back(variant.id);
    if (const auto loss = supervisor.ask(job, {hears}))
      plan.push_back(lost_workload(problem, *loss));
  }
  apply_filter(request.filter, plan);
  return plan;
}

void drop_cases(Plan& plan, const std::function<bool(const CaseResult&)>& unwanted) {
  for (PlannedWorkload& planned : plan) std::erase_if(planned.cases, unwanted);
  std::erase_if(plan, [](const PlannedWorkload& planned) { return planned.cases.empty(); });
}

std::vector<CaseResult> cases_of(const Plan& plan) {
  std::vector<CaseResult> cases;
  for (const PlannedWorkload& planned : plan)
    cases.insert(cases.end(), planned.cases.begin(), planned.cases.end());
  return cases;
}

std::vector<std::string> case_ids(const Plan& plan) {
  std::vector<std::string> ids;
  for (const CaseResult& one : cases_of(plan)) ids.push_back(one.id);
  return ids;
}

double cost_of(const PlannedWorkload& workload) {
  // A case is a sampling budget, plus moving and judging its arrays a few times.
  constexpr double kCaseS = 0.3;
  constexpr double kBytesPerS = 1e9;
  return static_cast<double>(workload.cases.size() + 1) *
         (kCaseS + workload.size.working_bytes / kBytesPerS);
}

}  // namespace assay
