#include "core/results/gbench_file.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/results/json_fields.hpp"
#include "core/results/stats.hpp"
#include "core/text.hpp"

namespace assay {
namespace {

// Google Benchmark writes NaN, Infinity and -Infinity bare, which JSON forbids. They become null.
std::string without_bare_non_numbers(std::string_view text) {
  std::string strict;
  strict.reserve(text.size());
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = text.substr(i);
    if (!in_string && (rest.starts_with("NaN") || rest.starts_with("Infinity"))) {
      if (strict.ends_with('-')) strict.pop_back();
      strict += "null";
      i += rest[0] == 'N' ? 2 : 7;
      continue;
    }
    strict += text[i];
    if (text[i] == '"') in_string = !in_string;
    if (in_string && text[i] == '\\' && i + 1 < text.size()) strict += text[++i];
  }
  return strict;
}

struct GbenchRow {
  std::string name;
  std::string aggregate;  // "median"; empty for a repetition
  std::optional<double> time_s;
  Verdict verdict;
};

double units_per_second(const std::string& unit) {
  if (unit == "ns") return 1e9;
  if (unit == "us") return 1e6;
  if (unit == "ms") return 1e3;
  if (unit == "s") return 1;
  throw InputError(fmt::format("\"time_unit\": expected ns, us, ms or s, not '{}'", excerpt(unit)));
}

GbenchRow gbench_row(const Json& json) {
  FieldReader reader(json);
  GbenchRow row;
  reader.required("name", row.name);
  reader.sparse("aggregate_name", row.aggregate);
  if (!row.aggregate.empty() && row.name.ends_with("_" + row.aggregate)) {
    row.name.resize(row.name.size() - row.aggregate.size() - 1);
  }
  reader.sparse("run_name", row.name);

  bool failed = false;
  bool skipped = false;
  reader.sparse("error_occurred", failed);
  reader.sparse("skipped", skipped);
  if (failed || skipped) {
    row.verdict = {failed ? Status::kCrashed : Status::kSkipped, "no reason was given"};
    reader.sparse(failed ? "error_message" : "skip_message", row.verdict.reason);
    return row;
  }
  std::string unit = "ns";
  reader.sparse("time_unit", unit);
  reader.sparse("real_time", row.time_s);
  if (row.time_s) *row.time_s /= units_per_second(unit);
  if (!row.time_s && row.aggregate.empty())
    row.verdict = {Status::kUnjudged, "its time is not a number"};
  return row;
}

// Three values that have this median, and the quartiles of a normal distribution around it.
std::vector<double> samples_from_aggregates(const std::map<std::string, double>& aggregates) {
  constexpr double kInterquartileSigmas = 1.349;
  const auto centre = aggregates.find(aggregates.contains("median") ? "median" : "mean");
  if (centre == aggregates.end()) return {};
  const double middle = centre->second;
  if (!aggregates.contains("stddev")) return {middle};
  const double reach = kInterquartileSigmas * aggregates.at("stddev");
  return {std::max(0.0, middle - reach), middle, middle + reach};
}

CaseResult gbench_case(const std::vector<GbenchRow>& rows) {
  const std::string& name = rows[0].name;
  const std::size_t slash = name.find('/');
  CaseResult result{.id = name,
                    .problem = name.substr(0, slash),
                    .variant = slash == std::string::npos ? "" : name.substr(slash + 1)};
  std::vector<double> samples;
  std::map<std::string, double> aggregates;
  for (const GbenchRow& row : rows) {
    if (row.verdict.status != Status::kPass && !is_failure(result.verdict.status)) {
      result.verdict = row.verdict;
    }
    if (row.time_s && row.aggregate.empty()) samples.push_back(*row.time_s);
    if (row.time_s && !row.aggregate.empty()) aggregates[row.aggregate] = *row.time_s;
  }
  if (result.verdict.status != Status::kPass) return result;
  result.samples_s = samples.empty() ? samples_from_aggregates(aggregates) : samples;
  if (result.timed()) {
    result.time_s = median(result.samples_s);
  } else {
    result.verdict = {Status::kUnjudged, "it has no repetitions, no median and no mean"};
  }
  return result;
}

Results gbench_document(const Json& json) {
  if (!json["benchmarks"].is_array()) throw InputError("\"benchmarks\" must be an array");
  std::vector<std::vector<GbenchRow>> groups;
  std::unordered_map<std::string, std::size_t> group_of;
  std::size_t index = 0;
  for (const Json& element : json["benchmarks"]) {
    GbenchRow row;
    with_context(fmt::format("benchmarks[{}]", index), [&] { row = gbench_row(element); });
    ++index;
    if (row.aggregate == "BigO" || row.aggregate == "RMS") continue;  // fits, not times
    const auto [group, is_new] = group_of.try_emplace(row.name, groups.size());
    if (is_new) groups.emplace_back();
    groups[group->second].push_back(std::move(row));
  }
  Results results;
  for (const auto& rows : groups) results.cases.push_back(gbench_case(rows));
  return results;
}

}  // namespace

std::optional<Results> results_from_gbench(std::string_view text, std::string_view source) {
  if (text.find("\"benchmarks\"") == std::string_view::npos) return std::nullopt;
  const Json json = parse_json(without_bare_non_numbers(text), source);
  if (!json.contains("benchmarks") || json.contains("format")) return std::nullopt;
  return with_context(fmt::format("cannot read benchmarks from {}", source),
                      [&] { return gbench_document(json); });
}

}  // namespace assay
