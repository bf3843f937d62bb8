// The engine for assay.run and assay.validate, in their caller's own process.
#include <algorithm>
#include <map>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "bench/activity.hpp"
#include "bench/engine.hpp"
#include "plugins/python/bridge.hpp"
#include "results/results_file.hpp"
#include "worker/planning.hpp"

namespace assay::python {
namespace {

// The ceilings are measured once for each device.
Context context_of(const Machine& machine, const Job& job) {
  static std::map<std::string, Context> measured;
  Context context = machine.describe(false);
  if (job.task != Task::kTime) return context;
  if (!measured.contains(job.device)) measured[job.device] = machine.describe(true);
  context.cpu_ceilings = measured[job.device].cpu_ceilings;
  context.gpu_ceilings = measured[job.device].gpu_ceilings;
  if (machine.executors().gpu != nullptr) context.no_kernel_time_reason = why_no_activity();
  return context;
}

struct LostGpu : MachineError {
  using MachineError::MachineError;
};

// It remembers enough to say who ruined the GPU's context, and with what.
class Bystander {
 public:
  Witness witness() {
    return {.begins = [this](const Doing& doing) { doing_ = doing; },
            .concludes = [this](const CaseResult& result) { reason_ = result.verdict.reason; },
            .loses_gpu = [this] { throw LostGpu(obituary()); },
            .notes = [this](const std::string&, const Finding& found) { reason_ = found.reason; }};
  }

 private:
  std::string obituary() const {
    return fmt::format("{} crashed on the GPU while {}: {}\nThis process cannot use the GPU again",
                       doing_.variant.name.empty() ? "the reference" : doing_.variant.shown(),
                       doing_.text, reason_);
  }

  Doing doing_;
  std::string reason_;
};

Job job_in(const Json& request) {
  Job job{.task = request.at("timed") ? Task::kTime : Task::kValidate,
          .device = request.at("device")};
  job.problem = request.at("problem").at("name");
  for (const Json& variant : request.at("variants"))
    job.variants.push_back({variant.at("name"), variant.at("tuning")});
  job.sampling.samples = request.at("samples");
  job.sampling.budget_s = kUsualBudgetS;
  job.sampling.warm = request.at("warm");
  job.probing.must_survive = true;
  if (request.at("probes"))
    job.probing.depth = job.task == Task::kTime ? Probing::Depth::kOrdinary : Probing::Depth::kAll;
  return job;
}

Results examined(const Json& request) {
  const PassingRegistration registration;
  register_problem(request.at("problem"));
  for (const Json& variant : request.at("variants")) register_variant(variant);
  check_registry();
  Job job = job_in(request);
  const Machine machine(job.device);
  Results results{context_of(machine, job)};
  results.context.no_probes = !request.at("probes");
  for (const auto& named : request.at("versions").items())
    results.context.details[named.key()] = named.value();
  const auto sampling = job.task == Task::kTime ? std::optional(job.sampling) : std::nullopt;
  Bystander bystander;
  for (const PlannedWorkload& planned : plan_problem(job, [](const std::string&) {})) {
    job.params = planned.params;
    const std::vector<CaseResult> done = examine(job, sampling, machine, bystander.witness());
    for (const CaseResult& expected : planned.cases) {
      CaseResult& result =
          results.cases.emplace_back(*std::ranges::find(done, expected.id, &CaseResult::id));
      result.baseline = expected.baseline;
      result.seed = expected.seed;
    }
  }
  return results;
}

}  // namespace

// After assay_attach(). The answer stays valid until the next call.
extern "C" const char* assay_examine(const char* request) {
  static std::string answer;
  const auto failure = [](const char* kind, const std::exception& error) {
    return dump_json({{"error", kind}, {"message", error.what()}});
  };
  try {
    answer = results_to_json(examined(Json::parse(request)));
  } catch (const InputError& error) {
    answer = failure("input", error);
  } catch (const LostGpu& error) {
    answer = failure("crash", error);
  } catch (const MachineError& error) {
    answer = failure("machine", error);
  } catch (const std::exception& error) {
    answer = failure("exception", error);
  }
  return answer.c_str();
}

}  // namespace assay::python
