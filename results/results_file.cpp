#include "results/results_file.hpp"

#include <array>

#include "base/files.hpp"
#include "base/format.hpp"
#include "results/doubts.hpp"
#include "results/figures.hpp"
#include "results/json_fields.hpp"
#include "results/lifted_samples.hpp"
#include "results/other_tools.hpp"
#include "results/sharing.hpp"

namespace assay {

// These are outside the unnamed namespace so that argument-dependent lookup finds them.
// NOLINTBEGIN(misc-use-anonymous-namespace)

static void fields(auto& io, Is<Ceilings> auto& ceilings) {
  io.sparse("copy_bytes_per_s", ceilings.copy_bytes_per_s);
  io.sparse("fp32_instructions_per_s", ceilings.fp32_instructions_per_s);
  io.sparse("fp64_instructions_per_s", ceilings.fp64_instructions_per_s);
  io.sparse("timer_floor_s", ceilings.timer_floor_s);
  io.sparse("cache_bytes", ceilings.cache_bytes);
  io.sparse("unit_flops_per_s", ceilings.unit_flops_per_s);
}

static void fields(auto& io, Is<SourceFile> auto& source) {
  io.required("file", source.file);
  io.sparse("commit", source.commit);
  io.stated("dirty", source.dirty);
}

static void fields(auto& io, Is<Context> auto& context) {
  io.stated("device", context.device);
  io.sparse("cpu", context.cpu);
  io.sparse("cpu_threads", context.cpu_threads);
  io.sparse("no_gpu_reason", context.no_gpu_reason);
  io.sparse("label", context.label);
  io.sparse("date", context.date);
  io.sparse("command", context.command);
  io.sparse("suite", context.suite);
  io.sparse("version", context.version);
  io.sparse("commit", context.commit);
  io.sparse("build_type", context.build_type);
  io.sparse("sources", context.sources);
  io.sparse("details", context.details);
  io.sparse("gpu_ceilings", context.gpu_ceilings);
  io.sparse("cpu_ceilings", context.cpu_ceilings);
  io.sparse("warnings", context.warnings);
  io.sparse("shards", context.shards);
  if (context.shards > 0) io.stated("shard", context.shard);
  io.stated("complete", context.complete);
  io.sparse("pending", context.pending);
  io.sparse("no_kernel_time_reason", context.no_kernel_time_reason);
  io.sparse("files_read", context.files_read);
  io.sparse("files_written", context.files_written);
  io.sparse("no_probes", context.no_probes);
}

static void fields(auto& io, Is<FamilyResult> auto& family) {
  io.named("standing", family.standing, kStandingNames);
  io.sparse("held", family.held);
  io.sparse("refused", family.refused);
  io.sparse("note", family.note);
}

static void fields(auto& io, Is<Origin> auto& origin) {
  io.sparse("definition", origin.definition);
  io.sparse("solution", origin.solution);
  io.sparse("workload", origin.workload);
}

static void fields(auto& io, Is<OutputSums> auto& sums) {
  io.stated("elements", sums.elements);
  io.sparse("positive", sums.positive);
  io.sparse("negative", sums.negative);
  io.sparse("bounds", sums.bounds);
  io.sparse("unbounded", sums.unbounded);
}

static void fields(auto& io, Is<ReferenceMark> auto& mark) {
  io.sparse("input", mark.input);
  io.sparse("outputs", mark.outputs);
  io.sparse("stored", mark.stored);
  io.sparse("differs", mark.differs);
  io.sparse("on_gpu", mark.on_gpu);
  io.sparse("resolution", mark.resolution);
}

static void fields(auto& io, Is<Counters> auto& counters) {
  io.stated("kernels", counters.kernels);
  io.stated("capped", counters.capped);
  io.sparse("dram_bytes", counters.dram_bytes);
  io.sparse("model_bytes", counters.model_bytes);
  io.sparse("dram_share", counters.dram_share);
  io.sparse("issue_share", counters.issue_share);
  io.sparse("l1_hit_share", counters.l1_hit_share);
  io.sparse("l2_hit_share", counters.l2_hit_share);
  io.sparse("sectors_per_request", counters.sectors_per_request);
  io.sparse("bank_conflicts", counters.bank_conflicts);
  io.sparse("occupancy", counters.occupancy);
  io.sparse("registers", counters.registers);
  io.sparse("spill_bytes", counters.spill_bytes);
  io.sparse("tensor_share", counters.tensor_share);
  io.sparse("top_stall", counters.top_stall);
  io.sparse("limiter", counters.limiter);
  io.sparse("cache_note", counters.cache_note);
  io.sparse("report", counters.report);
}

static void fields(auto& io, Is<Items> auto& items) {
  io.required("unit", items.unit);
  io.required("count", items.count);
}

static void fields(auto& io, Is<Work> auto& work) {
  io.sparse("items", work.items);
  io.sparse("bytes", work.bytes);
  io.sparse("fp32_instructions", work.fp32_instructions);
  io.sparse("fp64_instructions", work.fp64_instructions);
  io.sparse("flops", work.flops);
  io.sparse("per", work.per);
  io.sparse("unit_flops", work.unit_flops);
}

static void fields(auto& io, Is<PhaseTime> auto& phase) {
  io.required("name", phase.name);
  io.required("time_s", phase.time_s);
}

static void fields(auto& io, Is<KernelTime> auto& kernel) {
  io.required("name", kernel.name);
  io.stated("launches", kernel.launches);
  io.stated("time_s", kernel.time_s);
  io.sparse("grid", kernel.grid);
  io.sparse("block", kernel.block);
  io.sparse("registers", kernel.registers);
  io.sparse("shared_bytes", kernel.shared_bytes);
  io.sparse("stream", kernel.stream);
}

static void fields(FieldWriter& io, const Rate& rate) {
  io.required("unit", rate.unit);
  io.required("per_s", rate.per_s);
}

static void fields(FieldWriter& io, const Figures& figures) {
  io.sparse("spread", figures.spread);
  io.sparse("rates", figures.rates);
  if (figures.speedup) {
    io.stated("speedup", figures.speedup->ratio);
    if (const auto& interval = figures.speedup->interval) {
      io.stated("speedup_interval", std::vector{interval->low, interval->high});
    }
  }
  if (figures.limit) {
    io.stated("limit_share", figures.limit->share);
    io.stated("limit_set_by", std::string(limiter_name(figures.limit->set_by)));
    io.sparse("limit_partial", figures.limit->partial);
  }
  io.sparse("bandwidth_share", figures.bandwidth_share);
  io.sparse("time_per_count_s", figures.time_per_count_s);
  io.stated("cached", figures.cached);
}

// NOLINTEND(misc-use-anonymous-namespace)

namespace {

// In the order of their enumerations.
constexpr std::array kMishapNames{
    "",           "out_of_memory", "refused_launch", "stopped_from_outside", "wrong_shape",
    "wrong_type", "did_not_load"};
constexpr std::array kVersionNames{"", "old", "new"};

void verdict_fields(auto& io, Is<CaseResult> auto& result) {
  io.required("id", result.id);
  io.required("problem", result.problem);
  io.required("variant", result.variant);
  io.stated("params", result.params);
  io.required("status", result.verdict.status);
  io.sparse("reason", result.verdict.reason);
  io.named("mishap", result.mishap, kMishapNames);
  io.named("version", result.version, kVersionNames);
  io.sparse("tuning", result.tuning);
  if (!result.compared) return;
  io.stated("bound_used", result.verdict.bound_used);
  io.stated("max_abs_error", result.verdict.max_abs_error);
  io.stated("max_ulp_error", result.verdict.max_ulp_error);
  io.sparse("unchecked_elements", result.verdict.unchecked);
  io.sparse("checked_launches", result.checked_launches);
}

void description_fields(auto& io, Is<CaseResult> auto& result) {
  io.sparse("plain_tolerance", result.plain_tolerance);
  io.sparse("bound_kind", result.bound_kind);
  io.sparse("reference", result.reference);
  io.sparse("other_type", result.other_type);
  io.sparse("solution", result.is_solution);
  io.sparse("only_reference_operations", result.only_reference_operations);
  io.sparse("idea", result.idea);
  io.sparse("layout", result.layout);
  io.sparse("accuracy", result.accuracy);
  io.stated("on_gpu", result.on_gpu);
  io.stated("baseline", result.baseline);
  io.stated("seed", result.seed);
  io.sparse("input", result.input);
  io.sparse("input_digest", result.input_digest);
  io.sparse("origin", result.origin);
  io.sparse("saved_to", result.saved_to);
  io.sparse("saved_probe", result.saved_probe);
  io.sparse("probes", result.probes);
  io.sparse("nvtx_range", result.nvtx_range);
  io.sparse("counts", result.counts);
  io.sparse("counters", result.counters);
  io.sparse("cache_mode", result.cache_mode);
  io.stated("gated", result.gated);
  io.sparse("late_gates", result.late_gates);
  io.sparse("work", result.work);
  io.sparse("bytes_moved", result.bytes_moved);
  io.sparse("working_set_bytes", result.working_set_bytes);
  io.sparse("allocated_bytes", result.allocated_bytes);
  io.sparse("warnings", result.warnings);
}

// The samples come last: they are the long part of the line, and an ordered JSON object copies
// its members whenever it grows.
void time_fields(auto& io, Is<CaseResult> auto& result) {
  io.sparse("phases", result.phases);
  io.sparse("host_s", result.host_s);
  io.sparse("busy_s", result.busy_s);
  io.sparse("launches", result.launches);
  io.sparse("kernels", result.kernels);
  io.stated("time_s", result.time_s);
  io.stated("samples_s", result.samples_s);
}

Json case_to_json(const CaseResult& result, const Figures& figures,
                  const std::vector<std::string>& doubts) {
  FieldWriter writer;
  verdict_fields(writer, result);
  description_fields(writer, result);
  writer.sparse("doubts", doubts);
  if (result.timed()) {
    writer.stated("figures", figures);
    time_fields(writer, result);
  }
  return writer.take();
}

CaseResult case_from_json(const Json& json, LiftedSamples& lifted) {
  FieldReader reader(json);
  CaseResult result;
  result.compared = reader.has("bound_used");
  verdict_fields(reader, result);
  // A file need not state these.
  if (const std::size_t bracket = result.variant.find('[');
      result.tuning.empty() && bracket != std::string::npos && result.variant.ends_with(']'))
    result.tuning = result.variant.substr(bracket + 1, result.variant.size() - bracket - 2);
  result.on_gpu = result.variant != "cpu";
  description_fields(reader, result);
  if (result.verdict.status != Status::kPass) return result;
  time_fields(reader, result);
  std::size_t index = lifted.arrays.size();
  reader.sparse(kLiftedKey, index);
  if (index < lifted.arrays.size()) result.samples_s = std::move(lifted.arrays[index]);
  if (reader.has("time_s") && result.samples_s.empty()) result.samples_s = {result.time_s};
  if (!reader.has("time_s") && result.timed()) result.time_s = median(result.samples_s);
  return result;
}

// A case that names no baseline gets the first variant on its own side in its workload.
void default_baselines(const Json& json, std::vector<CaseResult>& cases) {
  for (const auto& positions : workload_positions(cases)) {
    std::map<bool, std::string> first_on_side;
    for (const std::size_t i : positions) {
      const auto first = first_on_side.try_emplace(cases[i].on_gpu, cases[i].variant).first;
      if (!FieldReader(json[i]).has("baseline")) cases[i].baseline = first->second;
    }
  }
}

std::vector<CaseResult> cases_from_json(const Json& json, LiftedSamples& lifted) {
  std::vector<CaseResult> cases;
  cases.reserve(json.size());
  for (const Json& element : json) {
    with_context(fmt::format("cases[{}]", cases.size()),
                 [&] { cases.push_back(case_from_json(element, lifted)); });
  }
  default_baselines(json, cases);
  return cases;
}

Results document_from_json(const Json& json, LiftedSamples& lifted) {
  refuse_other_tools(json);
  FieldReader reader(json);
  std::int64_t format = 0;
  reader.required("format", format);
  if (format != kResultsFormat) {
    throw InputError(fmt::format("it has format {}, and this version of assay reads format {}",
                                 format, kResultsFormat));
  }
  Results results;
  reader.stated("context", results.context);
  if (!reader.has("cases") || !json["cases"].is_array()) {
    throw InputError("\"cases\" must be an array");
  }
  results.cases = cases_from_json(json["cases"], lifted);
  return results;
}

}  // namespace

std::string results_to_json(const Results& results) {
  std::string text = fmt::format("{{\"format\":{},\n\"context\":{},\n\"cases\":[", kResultsFormat,
                                 dump_json(FieldWriter::encode(results.context)));
  const std::vector<Figures> figures = all_figures(results.context, results.cases);
  for (std::size_t i = 0; i < results.cases.size(); ++i) {
    text += i == 0 ? "\n" : ",\n";
    text += dump_json(case_to_json(results.cases[i], figures[i],
                                   doubts_about(results.context, results.cases[i])));
  }
  text += "\n]}\n";
  return text;
}

Results results_from_json(std::string_view text, std::string_view source) {
  LiftedSamples lifted = lift_samples(text);
  Json json;
  try {
    json = parse_json(lifted.text, source);
  } catch (const InputError&) {
    json = parse_json(text, source);  // fails too, and names the column that the user sees
  }
  return with_context(fmt::format("cannot read results from {}", source),
                      [&] { return document_from_json(json, lifted); });
}

void write_results(const std::filesystem::path& path, const Results& results) {
  write_file(path, results_to_json(fit_to_share(results)));
}

Results read_results(const std::filesystem::path& path) {
  return results_from_json(read_file(path, kMaxResultsBytes), path.string());
}

}  // namespace assay
