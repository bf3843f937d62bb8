#include "worker/simulation.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "core/error.hpp"
#include "core/formats/case_folder.hpp"
#include "core/formats/npy.hpp"
#include "core/host_memory.hpp"
#include "core/results/results_file.hpp"

namespace assay {
namespace {

constexpr double kSliceBytes = 16e6;
constexpr std::int64_t kMaxSliceLength = 25;

std::int64_t slice_length(const Problem& problem, const Params& params) {
  const Params one = overlaid(params, {{problem.simulation.streamed, std::int64_t{1}}});
  const double fitting = kSliceBytes / std::max(footprint(problem, one).output_bytes, 1.0);
  return std::clamp<std::int64_t>(static_cast<std::int64_t>(fitting), 1, kMaxSliceLength);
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

// A failure goes into `verdict`.
Arrays run_once(const Workload& workload, const RegisteredVariant& variant, Executor& executor,
                Channel& channel, Verdict& verdict) {
  Workspace workspace(workload, workload, late_capacities(workload));
  channel.send(Say::kRunning, variant.name, "running");
  try {
    return launch_once(variant, executor, workspace);
  } catch (...) {
    verdict = blame_for_exception("running").verdict;
    return {};
  }
}

}  // namespace

std::int64_t slice_count(const Problem& problem, const Params& params) {
  if (problem.simulation.streamed.empty()) return 1;
  const std::int64_t length = slice_length(problem, params);
  return std::max<std::int64_t>((params.integer(problem.simulation.streamed) + length - 1) / length,
                                1);
}

void simulate(const Job& job, Executors executors, Channel& channel) {
  const Problem& problem = find_problem(job.problem);
  const std::string& name = job.variants.at(0);
  const RegisteredVariant* variant =
      name == kReferenceVariant ? nullptr : &find_variant(problem, name);
  const Footprint size = footprint(problem, slice_params(problem, job.params, 0));
  require_host_memory(
      size.input_bytes + (variant != nullptr ? 2 * size.output_bytes : size.expected_bytes),
      "the workload");

  channel.send(Say::kWorking, "", "making the input");
  const Workload whole = workload_of(job);
  OutputFiles files(whole, job.out);
  CaseResult result{
      .id = case_id(problem, name, whole.params), .problem = problem.name, .variant = name};
  const std::int64_t slices = slice_count(problem, whole.params);
  for (std::int64_t slice = 0; slice < slices; ++slice) {
    channel.send(Say::kStep);
    Workload part = whole;
    part.params = slice_params(problem, whole.params, slice);
    const Arrays outputs =
        variant != nullptr
            ? run_once(part, *variant, executors.of(variant->side), channel, result.verdict)
            : solve_workload(part).values;
    if (result.verdict.status != Status::kPass) break;
    channel.send(Say::kWorking, "", "writing the output");
    if (slice == 0) write_case_folder(job.out, whole, variant != nullptr ? variant->accuracy : "");
    files.append(outputs);
    if (problem.simulation.write) problem.simulation.write(part, outputs, job.out);
    if (problem.simulation.show)
      channel.send(Say::kOutput, "", problem.simulation.show(part, outputs));
  }
  if (result.verdict.status == Status::kPass) files.commit();
  channel.send(Say::kResults, name, results_to_json({{}, {result}}));
}

}  // namespace assay
