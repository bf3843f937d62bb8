// CBOR rather than text, because a path need not be UTF-8.
#include "worker/messages.hpp"

#include "formats/json.hpp"
#include "results/results_file.hpp"

namespace assay {

// These are outside an unnamed namespace so that argument-dependent lookup finds them.
// NOLINTBEGIN(misc-use-internal-linkage)

void to_json(nlohmann::json& json, const Params& params) { json = params_to_json(params); }
void from_json(const nlohmann::json& json, Params& params) { params = params_from_json(json); }

void to_json(nlohmann::json& json, const Context& context) { json = results_to_json({context}); }
void from_json(const nlohmann::json& json, Context& context) {
  context = results_from_json(json.get<std::string>(), "a worker").context;
}

void to_json(nlohmann::json& json, const CaseResult& result) {
  json = results_to_json({{}, {result}});
}
void from_json(const nlohmann::json& json, CaseResult& result) {
  result = results_from_json(json.get<std::string>(), "a worker").cases.at(0);
}

void to_json(nlohmann::json& /*json*/, const Done& /*done*/) {}
void from_json(const nlohmann::json& /*json*/, Done& /*done*/) {}

#define ASSAY_FIELDS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE
ASSAY_FIELDS(VariantId, name, tuning, version)
ASSAY_FIELDS(Plugin, given, library, tuning, version, failure)
ASSAY_FIELDS(Load, plugins, will_fork, has_gpu, reference_side, tolerance)
ASSAY_FIELDS(Fork, reads, writes, report)
ASSAY_FIELDS(Sampling, samples, budget_s, warm, paired, threshold)
ASSAY_FIELDS(Sizing, suite, suite_was_named, settings, no_gpu_reason, cpu_sizes)
ASSAY_FIELDS(Finding, standing, reason, status, ended_worker, pace_s)
ASSAY_FIELDS(Probing, depth, must_survive, only, journal)
ASSAY_FIELDS(Job, problem, params, given, input, columns, seed, variants, sanitize, out, store,
             probing, task, device, sampling, sizing)
ASSAY_FIELDS(ParamInfo, name, about, choices, follows)
ASSAY_FIELDS(ArrayInfo, name, role, element, element_is_param, extents)
ASSAY_FIELDS(VariantInfo, id, idea, side, layout, accuracy, is_strictest, tuned, may_decline,
             is_solution)
ASSAY_FIELDS(ProblemInfo, name, about, params, defaults, arrays, variants, mutants, is_users)
ASSAY_FIELDS(Catalog, problems, details, why_no_fork)
ASSAY_FIELDS(Gpu, index, name, capability)
ASSAY_FIELDS(GpuSurvey, gpus, why_none, remedy)
ASSAY_FIELDS(Footprint, input_bytes, output_bytes, working_bytes, expected_bytes)
ASSAY_FIELDS(PlannedWorkload, problem, key, params, given, user_sized, size, cases, is_searched)
ASSAY_FIELDS(Doing, activity, text, variant, can_time_out, attempt)
ASSAY_FIELDS(Noted, attempt, finding)
ASSAY_FIELDS(Step, steps)
ASSAY_FIELDS(Note, text)
ASSAY_FIELDS(Printed, text)
ASSAY_FIELDS(FileRead, path)
ASSAY_FIELDS(Failure, kind, text)

// NOLINTEND(misc-use-internal-linkage)

namespace {

template <std::size_t... kKinds>
Message of_kind(std::size_t kind, const nlohmann::json& fields, std::index_sequence<kKinds...>) {
  Message message;
  ((kind == kKinds ? void(fields.get_to(message.emplace<kKinds>())) : void()), ...);
  return message;
}

}  // namespace

std::string encode(const Message& message) {
  const auto fields = std::visit([](const auto& one) { return nlohmann::json(one); }, message);
  std::string bytes;
  nlohmann::json::to_cbor(nlohmann::json::array({message.index(), fields}), bytes);
  return bytes;
}

Message decode(std::string_view bytes) {
  const auto json = nlohmann::json::from_cbor(bytes);
  return of_kind(json.at(0), json.at(1), std::make_index_sequence<std::variant_size_v<Message>>());
}

}  // namespace assay
