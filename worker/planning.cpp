#include "worker/planning.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <set>

#include "base/format.hpp"
#include "core/settings.hpp"
#include "formats/input.hpp"

namespace assay {
namespace {

// The verdict on a variant that need not be started.
std::optional<Verdict> verdict_in_advance(const RegisteredVariant& variant, const Params& params,
                                          const Sizing& sizing) {
  if (variant.side == Side::kGpu && !sizing.no_gpu_reason.empty())
    return Verdict{Status::kSkipped, sizing.no_gpu_reason};
  try {
    const std::string reason = variant.why_declined(params);
    return reason.empty() ? std::nullopt : std::optional(Verdict{Status::kSkipped, reason});
  } catch (const std::exception& error) {
    return Verdict{Status::kCrashed, fmt::format("in its declines(), {}", error.what())};
  }
}

// Whether the variant would take the workload in another element type.
bool wants_other_type(const Problem& problem, const RegisteredVariant& variant,
                      const CaseResult& declined, const Sizing& sizing) {
  for (const ArraySpec& spec : problem.arrays) {
    if (spec.element.param.empty()) continue;
    for (const std::string& type : find_param(problem.params, spec.element.param).choices) {
      const Params other = overlaid(declined.params, {{spec.element.param, type}});
      if (!verdict_in_advance(variant, other, sizing)) return true;
    }
  }
  return false;
}

// The first GPU variant that takes the workload, or else the first CPU one.
std::string baseline_for(const Problem& problem, const Params& params, const Sizing& sizing) {
  for (const Side side : {Side::kGpu, Side::kCpu}) {
    for (const RegisteredVariant* variant : variants_of(problem)) {
      if (variant->side == side && !verdict_in_advance(*variant, params, sizing))
        return variant->id().shown();
    }
  }
  return "";
}

PlannedWorkload planned(const Job& job, const Params& params,
                        const std::vector<VariantId>& variants,
                        const std::string& input_digest = "") {
  const Problem& problem = find_problem(job.problem);
  PlannedWorkload workload{.problem = problem.name,
                           .key = workload_key(problem, params),
                           .params = params,
                           .size = footprint(problem, params)};
  const std::string baseline = baseline_for(problem, params, job.sizing);
  for (const VariantId& id : variants) {
    const RegisteredVariant& variant = variant_with(problem, id);
    CaseResult& result = workload.cases.emplace_back(describe_case(problem, variant, params));
    result.verdict = verdict_in_advance(variant, params, job.sizing).value_or(Verdict{});
    result.other_type = result.verdict.status == Status::kSkipped &&
                        wants_other_type(problem, variant, result, job.sizing);
    result.baseline = baseline;
    result.seed = job.seed;
    result.input = job.input;
    result.input_digest = input_digest;
  }
  return workload;
}

// The user's, and then those of a simulation where nothing else decides.
std::vector<Setting> settings_for(const Problem& problem, const Job& job) {
  std::vector<Setting> settings;
  for (const std::string& text : job.sizing.settings) {
    if (Setting setting = parse_setting(text);
        std::ranges::count(problem.params, setting.key, &Param::name) > 0)
      settings.push_back(std::move(setting));
  }
  const bool has_input = !job.input.empty();
  if (job.sizing.suite != Suite::kSimulation ||
      (has_input && exists(std::filesystem::path(job.input) / "case.json")))
    return settings;
  const Params defaults = sweep(problem.params, problem.simulation.defaults).at(0);
  for (const auto& [key, value] : defaults) {
    if (std::ranges::count(settings, key, &Setting::key) == 0 &&
        !(has_input && is_input_size(problem, key)))
      settings.push_back({key, {format_value(value)}});
  }
  return settings;
}

std::vector<Params> suite_workloads(const Problem& problem, const Sizing& sizing, bool user_sized) {
  const Suites& suites = problem.suites;
  const std::array lists{&suites.smoke, &suites.standard, &suites.full, &suites.awkward,
                         suites.sanitized.gpu.empty() ? &suites.awkward : &suites.sanitized};
  std::vector<Params> workloads;
  if (const auto index = static_cast<std::size_t>(sizing.suite); index < lists.size()) {
    const Sizes& sizes =
        user_sized && !sizing.suite_was_named ? suites.own_sizes : *lists.at(index);
    for (const std::string& entry : !sizing.cpu_sizes || sizes.cpu.empty() ? sizes.gpu : sizes.cpu)
      std::ranges::move(sweep(problem.params, entry), std::back_inserter(workloads));
  }
  if (workloads.empty()) workloads.emplace_back();
  return workloads;
}

void choose_searched(std::vector<PlannedWorkload>& plan) {
  std::map<Params, PlannedWorkload*> largest;
  for (PlannedWorkload& planned : plan) {
    Params choices = planned.params;
    std::erase_if(choices,
                  [](const auto& one) { return !std::holds_alternative<std::string>(one.second); });
    PlannedWorkload*& known = largest[choices];
    if (known == nullptr || planned.size.working_bytes > known->size.working_bytes)
      known = &planned;
    planned.is_searched = false;
  }
  for (const auto& [choices, planned] : largest) planned->is_searched = true;
}

}  // namespace

std::vector<PlannedWorkload> plan_problem(const Job& job,
                                          const std::function<void(const std::string&)>& note) {
  const Problem& problem = find_problem(job.problem);
  std::vector<PlannedWorkload> plan;
  if (job.sizing.suite == Suite::kMutants) {
    for (const RegisteredVariant* mutant : mutants_of(problem)) {
      plan.push_back(
          planned(job, complete_params(problem, sweep(problem.params, mutant->caught_on).at(0)),
                  {mutant->id()}));
    }
    return plan;
  }
  const std::vector<Setting> settings = settings_for(problem, job);
  const std::vector<Params> sweeps = sweep(problem.params, settings);
  const bool user_sized =
      !job.input.empty() || std::ranges::any_of(settings, [&](const Setting& setting) {
        return is_size_param(problem, setting.key);
      });
  const auto add = [&](const Params& params, const Params& given, const std::string& input_digest) {
    plan.push_back(planned(job, params, job.variants, input_digest));
    plan.back().given = given;
    plan.back().user_sized = user_sized;
  };
  if (!job.input.empty()) {
    for (const Params& given : sweeps) {
      const Workload workload = load_workload(problem, given, job.input, job.columns);
      std::ranges::for_each(workload.notes, note);
      add(workload.params, given, digest_of(workload.inputs));
    }
    return plan;
  }
  std::set<std::string> seen;
  for (const Params& base : suite_workloads(problem, job.sizing, user_sized)) {
    for (const Params& given : sweeps) {
      const Params params = complete_params(problem, overlaid(base, given));
      if (seen.insert(workload_key(problem, params)).second) add(params, given, "");
    }
  }
  choose_searched(plan);
  return plan;
}

}  // namespace assay
