#include "worker/job.hpp"

#include "core/formats/json.hpp"

namespace assay {
namespace {

// Calls visit(name, field) for every field but the parameters.
void for_each_field(auto& job, const auto& visit) {
  visit("task", job.task);
  visit("device", job.device);
  visit("problem", job.problem);
  visit("input", job.input);
  visit("columns", job.columns);
  visit("seed", job.seed);
  visit("variants", job.variants);
  visit("sanitize", job.sanitize);
  visit("out", job.out);
  visit("problem_code", job.problem_code);
  visit("old_problem_code", job.old_problem_code);
  visit("timed", job.timed);
  visit("paired_threshold", job.sampling.threshold);
  visit("samples", job.sampling.samples);
  visit("budget_s", job.sampling.budget_s);
  visit("warm", job.sampling.warm);
  visit("paired", job.sampling.paired);
  visit("share_buffers", job.share_buffers);
}

}  // namespace

// CBOR rather than text, because a path need not be UTF-8.
std::string encode_job(const Job& job) {
  Json fields{{"params", params_to_json(job.params)}, {"given", params_to_json(job.given)}};
  for_each_field(job, [&](const char* name, const auto& field) { fields[name] = field; });
  std::string bytes;
  Json::to_cbor(fields, bytes);
  return bytes;
}

Job decode_job(std::string_view bytes) {
  const Json fields = Json::from_cbor(bytes);
  Job job;
  job.params = params_from_json(fields.at("params"));
  job.given = params_from_json(fields.at("given"));
  for_each_field(job, [&](const char* name, auto& field) { fields.at(name).get_to(field); });
  return job;
}

}  // namespace assay
