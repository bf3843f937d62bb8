#include "worker/simulation.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "assay/error.hpp"
#include "base/host_memory.hpp"
#include "formats/case_folder.hpp"
#include "formats/npy.hpp"
#include "validate/blame.hpp"
#include "validate/trial.hpp"

namespace assay {
namespace {

constexpr double kSliceBytes = 16e6;
constexpr std::int64_t kMaxSliceLength = 25;

std::int64_t slice_length(const Problem& problem, const Params& params) {
  const Params one = overlaid(params, {{problem.simulation.streamed, std::int64_t{1}}});
  const double fitting = kSliceBytes / std::max(footprint(problem, one).output_bytes, 1.0);
  return std::clamp<std::int64_t>(static_cast<std::int64_t>(fitting), 1, kMaxSliceLength);
}

// 1 unless the problem streams.
std::int64_t slice_count(const Problem& problem, const Params& params) {
  if (problem.simulation.streamed.empty()) return 1;
  const std::int64_t length = slice_length(problem, params);
  return std::max<std::int64_t>((params.integer(problem.simulation.streamed) + length - 1) / length,
                                1);
}

Params slice_params(const Problem& problem, const Params& params, std::int64_t slice) {
  if (slice_count(problem, params) == 1) return params;
  const std::int64_t length = slice_length(problem, params);
  const std::int64_t first = slice * length;
  return problem.simulation.slice(
      params, first, std::min(length, params.integer(problem.simulation.streamed) - first));
}

// Appends each slice's outputs to the case folder's.
class OutputFiles {
 public:
  OutputFiles(const Workload& whole, const std::string& folder) : whole_(whole), folder_(folder) {}

  void append(const Arrays& outputs) {
    for (const auto& [name, array] : outputs) {
      const ArraySpec& spec = find_array(*whole_.problem, name);
      const Shape shape = spec.is_late() ? array.shape() : array_shape(spec, whole_.params);
      writers_.try_emplace(name, folder_ / "output" / (name + ".npy"), array.dtype(), shape)
          .first->second.append(array);
    }
  }

  void commit() {
    for (auto& [name, writer] : writers_) writer.commit();
  }

 private:
  const Workload& whole_;
  std::filesystem::path folder_;
  std::map<std::string, NpyWriter> writers_;
};

// A failure goes into `result`.
Arrays run_once(const Workload& workload, const RegisteredVariant& variant, Executor& executor,
                const Channel& channel, CaseResult& result) {
  Workspace workspace(workload, workload, late_capacities(workload));
  channel.send(Doing{Activity::kLaunching, "running", variant.id(), true});
  try {
    return launch_once(variant, executor, workspace);
  } catch (...) {
    const Blame blame = blame_for_exception("running");
    result.verdict = blame.verdict;
    result.mishap = blame.mishap;
    return {};
  }
}

}  // namespace

void simulate(const Job& job, Executors executors, const Channel& channel) {
  const Problem& problem = find_problem(job.problem);
  const VariantId& id = job.variants.at(0);
  const RegisteredVariant* variant =
      id.name == kReferenceVariant ? nullptr : &variant_with(problem, id);
  const Footprint size = footprint(problem, slice_params(problem, job.params, 0));
  require_host_memory(
      size.input_bytes + (variant != nullptr ? 2 * size.output_bytes : size.expected_bytes),
      "the workload");

  channel.send(Doing{Activity::kMakingInput, "making the input"});
  const Workload whole = workload_of(job);
  OutputFiles files(whole, job.out);
  CaseResult result{.problem = problem.name, .variant = id.shown(), .tuning = id.tuning};
  const std::int64_t slices = slice_count(problem, whole.params);
  for (std::int64_t slice = 0; slice < slices; ++slice) {
    channel.send(Step{slices});
    Workload part = whole;
    part.params = slice_params(problem, whole.params, slice);
    const Arrays outputs =
        variant != nullptr ? run_once(part, *variant, executors.of(variant->side), channel, result)
                           : solve_workload(part).values;
    if (result.verdict.status != Status::kPass) break;
    channel.send(Doing{Activity::kJudging, "writing the output"});
    if (slice == 0) write_case_folder(job.out, whole, variant != nullptr ? variant->accuracy : "");
    files.append(outputs);
    if (problem.simulation.write) problem.simulation.write(part, outputs, job.out);
    if (problem.simulation.show) channel.send(Printed{problem.simulation.show(part, outputs)});
  }
  if (result.verdict.status == Status::kPass) files.commit();
  channel.send(std::move(result));
}

}  // namespace assay
