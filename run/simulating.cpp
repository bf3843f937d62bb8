#include "run/simulating.hpp"

#include <algorithm>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "reports/progress.hpp"
#include "run/folder_lock.hpp"
#include "run/out_folder.hpp"
#include "run/session.hpp"
#include "run/staging.hpp"
#include "worker/simulation.hpp"

namespace assay {
namespace {

// On the GPU if there is one, in the strictest class, and tuned if such a variant takes the
// workload.
VariantId default_variant(const ProblemInfo& problem, const PlannedWorkload& planned) {
  const auto usable = [&](const VariantInfo& variant) {
    return std::ranges::find(planned.cases, variant.id, &CaseResult::variant_id)->verdict.status ==
           Status::kPass;
  };
  const auto best = std::ranges::max_element(problem.variants, {}, [&](const VariantInfo& variant) {
    return std::tuple(usable(variant), variant.side == Side::kGpu, variant.is_strictest,
                      variant.tuned);
  });
  return best != problem.variants.end() && usable(*best)
             ? best->id
             : VariantId{std::string(kReferenceVariant)};
}

VariantId named_variant(const ProblemInfo& problem, const PlannedWorkload& planned,
                        const std::string& name, const Session& session) {
  if (name == kReferenceVariant || std::ranges::count(problem.mutants, name, &VariantId::name) > 0)
    return {name};
  const auto named = std::ranges::find(planned.cases, name, &CaseResult::variant);
  if (named == planned.cases.end()) {
    std::vector<std::string> names(planned.cases.size());
    std::ranges::transform(planned.cases, names.begin(), &CaseResult::variant);
    throw InputError(fmt::format("{} has no variant '{}' in this build. Did you mean '{}'?",
                                 problem.name, name, nearest_name(name, names)));
  }
  if (named->on_gpu && !session.has_gpu())
    throw MachineError(
        fmt::format("{}/{} needs a GPU, but {}", problem.name, name, named->verdict.reason));
  if (named->verdict.status == Status::kSkipped)
    throw InputError(
        fmt::format("{}/{} declines this workload: {}", problem.name, name, named->verdict.reason));
  return named->variant_id();
}

CaseResult follow(const Job& job, const std::string& id, StagedCase& staged, Session& session) {
  std::optional<Progress> progress;
  CaseResult result;
  int slices = 0;
  const auto hears = [&](const Message& message) {
    if (const auto* step = std::get_if<Step>(&message)) {
      if (!progress) progress.emplace(std::vector<double>(step->steps, 1));
      progress->step(id);
      // A name that is taken shows after the first slice, and need not wait for the last.
      if (++slices == 2) staged.claim_written();
    } else if (const auto* printed = std::get_if<Printed>(&message)) {
      if (progress) progress->clear();
      session.invocation.print(printed->text);
    } else if (const auto* concluded = std::get_if<CaseResult>(&message)) {
      result = *concluded;
    }
  };
  const auto idles = [&] {
    if (progress) progress->tick();
  };
  if (const auto loss = session.supervisor.ask(job, {hears, idles})) result.verdict = loss->verdict;
  return result;
}

}  // namespace

int run_simulation(SimulateOptions options, const Invocation& invocation) {
  const std::vector<std::string> names = split(options.selector, '/');
  if (names.size() > 2)
    throw InputError("'" + options.selector + "' is not PROBLEM or PROBLEM/VARIANT");
  Session session(options, invocation);
  const ProblemInfo problem = session.supervisor.declared(names[0]);
  options.request.selectors = {problem.name};
  options.request.suite = Suite::kSimulation;
  options.request.needs_variants = false;
  const Plan plan = session.plan(options.request);
  if (plan.size() > 1) throw InputError("simulate runs one workload, so --set cannot sweep");
  const PlannedWorkload& planned = plan.at(0);
  Job job = job_for(planned, options.job(Task::kSimulate));
  job.variants = {names.size() == 2 ? named_variant(problem, planned, names[1], session)
                                    : default_variant(problem, planned)};
  const FolderLock lock(options.out);
  StagedCase staged(options.out, options.overwrite);
  for (const ArrayInfo& array : problem.arrays) {
    if (array.role != Role::kOut) staged.claim("input/" + array.name + ".npy");
    if (array.role != Role::kIn) staged.claim("output/" + array.name + ".npy");
  }
  session.begin(Task::kDescribe);
  require_writable(staged.place() / "case.json");
  job.out = staged.place();

  const std::string id = planned.id_of(job.variants[0].shown());
  const CaseResult result = follow(job, id, staged, session);
  const Verdict& verdict = result.verdict;
  if (verdict.status == Status::kPass) {
    staged.commit();
    invocation.tell(fmt::format("wrote {}. To judge its output: assay check {}", options.out,
                                shell_quoted(options.out)));
    return kAllWell;
  }
  invocation.tell(
      fmt::format("assay: {}: {}: {}", id, status_name(verdict.status), verdict.reason));
  if (is_failure(verdict.status)) return kVerdictFailed;
  return result.mishap == Mishap::kOutOfMemory ? kMachineLacks : kBadInput;
}

}  // namespace assay
