#include "reports/gbench.hpp"

#include <limits>

#include "base/format.hpp"
#include "base/text.hpp"
#include "formats/json.hpp"
#include "results/doubts.hpp"
#include "results/sources.hpp"
#include "results/stats.hpp"

namespace assay {
namespace {

constexpr double kNsPerS = 1e9;

Json context_json(const Context& context) {
  Json json;
  json["date"] = context.date;
  json["executable"] = "assay";
  json["num_cpus"] = context.cpu_threads;
  json["caches"] = Json::array();
  json["device"] = context.device;
  json["assay_version"] = context.version;
  json["assay_build_type"] = context.build_type;
  json["assay_complete"] = context.complete;
  json["assay_warnings"] = join(context.warnings, "; ");
  if (!context.sources.empty()) json["assay_sources"] = sources_text(context);
  return json;
}

// The keys that a case's rows share, without the closing brace: a JSON object for each of millions
// of samples would take minutes. `family` numbers the cases, and the tools sort the rows by it.
std::string row_opening(const Context& context, const CaseResult& result, int family,
                        const std::string& aggregate) {
  Json json;
  json["name"] = aggregate.empty() ? result.id : result.id + "_" + aggregate;
  json["family_index"] = family;
  json["per_family_instance_index"] = 0;
  json["run_name"] = result.id;
  json["run_type"] = aggregate.empty() ? "iteration" : "aggregate";
  json["repetitions"] = result.samples_s.size();
  json["threads"] = 1;
  json["iterations"] = aggregate.empty() ? 1 : result.samples_s.size();
  json["time_unit"] = "ns";
  if (!aggregate.empty()) {
    json["aggregate_name"] = aggregate;
    json["aggregate_unit"] = aggregate == "cv" ? "percentage" : "time";
  }
  std::vector<std::string> labels = case_warnings(context, result);
  if (!result.plain_tolerance.empty())
    labels.insert(labels.begin(), "plain tolerance: " + result.plain_tolerance);
  if (result.bound_kind == "statistical") labels.emplace_back("statistical bound");
  if (!labels.empty()) json["label"] = join(labels, "; ");
  std::string text = ",\n" + dump_json(json);
  text.pop_back();
  return text;
}

// compare.py needs both times, and the host's own is not measured.
void close_row(std::string& text, double time) {
  const std::string number = fmt::format("{}", std::fmin(time, std::numeric_limits<double>::max()));
  text.append(R"(,"real_time":)").append(number).append(R"(,"cpu_time":)").append(number) += '}';
}

void add_samples(std::string& text, const Context& context, const CaseResult& result, int family) {
  const std::string opening = row_opening(context, result, family, "") + R"(,"repetition_index":)";
  for (std::size_t i = 0; i < result.samples_s.size(); ++i) {
    text.append(opening).append(std::to_string(i));
    close_row(text, result.samples_s[i] * kNsPerS);
  }
}

void add_aggregates(std::string& text, const Context& context, const CaseResult& result,
                    int family) {
  const std::vector<double>& samples = result.samples_s;
  if (samples.size() < 2) return;  // as Google Benchmark does: one sample has no deviation
  const double mean = sample_mean(samples);
  const double deviation = sample_deviation(samples);

  const auto add = [&](const char* name, double value) {
    text += row_opening(context, result, family, name);
    close_row(text, value);
  };
  add("mean", mean * kNsPerS);
  add("median", median(samples) * kNsPerS);
  add("stddev", deviation * kNsPerS);
  add("cv", mean > 0 ? deviation / mean : 0);
}

std::string document(const Context& context, const std::vector<CaseResult>& cases) {
  std::string text = "{\"context\":" + dump_json(context_json(context)) + ",\n\"benchmarks\":[";
  const std::size_t first_row = text.size();
  int family = 0;
  for (const CaseResult& result : cases) {
    if (!result.timed()) continue;
    add_samples(text, context, result, family);
    add_aggregates(text, context, result, family);
    ++family;
  }
  if (family > 0) text[first_row] = ' ';  // no comma before it
  text += "\n]}\n";
  return text;
}

}  // namespace

std::string series_gbench_json(const Series& series) {
  Context context = series.results.context;
  for (const std::string& shard : series.missing_shards) {
    context.complete = false;
    context.warnings.push_back("missing: " + shard);
  }
  return document(context, series.results.cases);
}

}  // namespace assay
