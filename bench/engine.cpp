#include "bench/engine.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "bench/kernel_trace.hpp"
#include "bench/timing.hpp"
#include "validate/probes/search.hpp"

namespace assay {
namespace {

// Skips the variants on `side`, or all of them, and takes them off the assignment.
void skip_for_memory(Assignment& assignment, std::optional<Side> side, const std::string& reason,
                     const Witness& witness) {
  const Problem& problem = find_problem(assignment.problem);
  std::erase_if(assignment.variants, [&](const VariantId& id) {
    const RegisteredVariant& variant = variant_with(problem, id);
    if (side && variant.side != *side) return false;
    CaseResult result = describe_case(problem, variant, assignment.params);
    result.verdict = {Status::kSkipped, reason};
    result.mishap = Mishap::kOutOfMemory;
    witness.concludes(result);
    return true;
  });
}

void skip_if_too_large(Assignment& assignment, const Executor& gpu, const Witness& witness) {
  const Footprint size = footprint(find_problem(assignment.problem), assignment.params);
  const double needed = size.input_bytes + 2 * size.output_bytes;  // with the judged copy
  if (needed <= gpu.free_bytes()) return;
  skip_for_memory(assignment, Side::kGpu,
                  fmt::format("the workload needs {} of device memory, and {} is free",
                              format_bytes(needed), format_bytes(gpu.free_bytes())),
                  witness);
}

Candidate validated(Examination& examination, const VariantId& id) {
  constexpr double kRecheckBudgetS = 2;
  Candidate candidate = examination.admit(id);
  if (examination.assignment().sanitize) return candidate;
  examination.recheck(candidate, kRechecks, kRecheckBudgetS);
  examination.check(candidate, Activity::kLaunching, "running a later launch", kGatedCheck, true);
  return candidate;
}

// Interleaving samples, and solving each probe once, needs every variant's memory at once. Where
// that is too much, those that fit go first and the rest follow.
void examine_together(Examination& examination, const std::optional<Sampling>& sampling,
                      const GpuMonitor* monitor) {
  const Assignment& assignment = examination.assignment();
  std::vector<Candidate> ready;
  const auto admit = [&](const VariantId& id) {
    return sampling ? admit_for_timing(examination, id, *sampling) : validated(examination, id);
  };
  const auto conclude_ready = [&] {
    if (sampling) time_candidates(examination, ready, *sampling, monitor);
    Search(examination).probe_and_report(ready);
    ready.clear();
  };
  for (const VariantId& id : assignment.variants) {
    Candidate candidate = admit(id);
    if (candidate.result.mishap == Mishap::kOutOfMemory && !ready.empty()) {
      candidate.trial.reset();
      conclude_ready();
      candidate = admit(id);
    }
    if (candidate.passing() && (sampling || assignment.probing.depth != Probing::Depth::kNone)) {
      ready.push_back(std::move(candidate));
    } else {
      examination.report(candidate);
    }
  }
  conclude_ready();
}

}  // namespace

std::vector<CaseResult> examine(Assignment assignment, const std::optional<Sampling>& sampling,
                                const Machine& machine, const Witness& witness) {
  std::vector<CaseResult> results;
  Witness keeping = witness;
  keeping.concludes = [&](const CaseResult& result) {
    witness.concludes(results.emplace_back(result));
  };
  if (const Executor* gpu = machine.executors().gpu) skip_if_too_large(assignment, *gpu, keeping);
  if (assignment.variants.empty()) return results;
  std::optional<Examination> examination;
  try {
    examination.emplace(
        assignment, machine.executors(), keeping,
        Conduct{sampling.has_value(), sampling && sampling->paired, find_stray_work});
  } catch (const OutOfMemory& error) {
    skip_for_memory(assignment, std::nullopt, error.what(), keeping);
    return results;
  }
  examine_together(*examination, sampling, machine.monitor());
  return results;
}

}  // namespace assay
