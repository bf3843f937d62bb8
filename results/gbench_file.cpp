#include "results/gbench_file.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/text.hpp"
#include "results/json_fields.hpp"
#include "results/other_tools.hpp"
#include "results/stats.hpp"

namespace assay {
namespace {

// Of the string that `text` begins with, quotes included.
std::size_t quoted_length(std::string_view text) {
  std::size_t end = 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

// Google Benchmark writes NaN, Infinity and -Infinity bare, which JSON forbids. They become null.
// It also writes a row's counters after its own keys, whatever they are called, and a parser would
// keep the later of two namesakes. That one loses its name.
std::string as_strict_json(std::string_view text) {
  std::string strict;
  strict.reserve(text.size());
  std::set<std::string_view> keys;  // since the last brace
  while (!text.empty()) {
    std::string_view token = text.substr(0, text[0] == '"' ? quoted_length(text) : 1);
    if (text.starts_with("NaN") || text.starts_with("Infinity")) {
      if (strict.ends_with('-')) strict.pop_back();
      token = text[0] == 'N' ? "NaN" : "Infinity";
      strict += "null";
    } else {
      if (token == "{" || token == "}") keys.clear();
      const bool is_key = text[0] == '"' && text.substr(token.size()).starts_with(':');
      strict += is_key && !keys.insert(token).second ? "\"\"" : token;
    }
    text.remove_prefix(token.size());
  }
  return strict;
}

struct GbenchRow {
  std::string name;
  std::string aggregate;  // "median"; empty for a repetition
  // These tell namesakes apart. Old versions write only the last, or none.
  std::optional<std::int64_t> family;
  std::optional<std::int64_t> instance;
  std::optional<std::int64_t> repetition;
  std::optional<double> time_s;
  Verdict verdict;

  bool is_fit() const { return aggregate == "BigO" || aggregate == "RMS"; }  // and not a time
};

// A key that only some rows have may be a counter's name in the others. Counters are never text,
// truth values or written as integers.
template <class T>
void read_unless_counter(const Json& row, const char* key, T& value) {
  if (row.contains(key) && !row[key].is_number_float()) FieldReader(row).sparse(key, value);
}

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
  read_unless_counter(json, "aggregate_name", row.aggregate);
  if (!row.aggregate.empty() && row.name.ends_with("_" + row.aggregate)) {
    row.name.resize(row.name.size() - row.aggregate.size() - 1);
  }
  read_unless_counter(json, "run_name", row.name);
  read_unless_counter(json, "family_index", row.family);
  read_unless_counter(json, "per_family_instance_index", row.instance);
  read_unless_counter(json, "repetition_index", row.repetition);

  const auto is_set = [&](const char* key) { return json.contains(key) && json[key] == true; };
  const bool failed = is_set("error_occurred");
  const bool skipped = is_set("skipped");
  if (failed || skipped) {
    row.verdict = {failed ? Status::kCrashed : Status::kSkipped, "no reason was given"};
    read_unless_counter(json, failed ? "error_message" : "skip_message", row.verdict.reason);
    return row;
  }
  if (row.is_fit()) return row;
  if (!json.contains("real_time")) {
    throw InputError(
        "\"real_time\" is missing, so this is in the format of neither Google Benchmark nor assay");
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

// The rows of each benchmark. Two benchmarks may have one name.
class GbenchGroups {
 public:
  void add(GbenchRow row) {
    // Without the numbers of its family, a namesake shows by a row that the name has had already.
    const bool is_marked = !row.family && (row.repetition || !row.aggregate.empty());
    const int earlier =
        is_marked ? times_seen_[{row.name, row.aggregate, row.repetition.value_or(0)}]++ : 0;
    const Place place{row.family.value_or(earlier), row.instance.value_or(0)};
    if (!groups_.contains(row.name)) names_.push_back(row.name);
    auto& group = groups_[row.name][place];
    group.push_back(std::move(row));
  }

  // Namesakes are "scan", "scan #2" and so on, in the order in which they were registered, which
  // neither a filter nor interleaving changes.
  std::vector<CaseResult> cases() const {
    std::vector<CaseResult> made;
    for (const std::string& name : names_) {
      int number = 0;
      for (const auto& group : groups_.at(name)) {
        std::string& id = made.emplace_back(gbench_case(group.second)).id;
        if (++number == 1) continue;
        while (groups_.contains(id = fmt::format("{} #{}", name, number))) ++number;
      }
    }
    return made;
  }

 private:
  using Place = std::pair<std::int64_t, std::int64_t>;

  std::vector<std::string> names_;
  std::map<std::string, std::map<Place, std::vector<GbenchRow>>> groups_;
  std::map<std::tuple<std::string, std::string, std::int64_t>, int> times_seen_;
};

[[noreturn]] void refuse_standard_output(std::string_view source, std::string_view cause) {
  throw InputError(
      fmt::format("{} {}. Have the benchmark write a file of its own, with --benchmark_out=FILE "
                  "--benchmark_out_format=json, and do not redirect what it prints",
                  source, cause));
}

Json parse_gbench_json(std::string_view text, std::string_view source) {
  try {
    return parse_json(as_strict_json(text), source);
  } catch (const InputError&) {
    // Between its own braces, the library indents every line. One that it did not write is not.
    const std::vector<std::string> lines = split(text, '\n');
    const auto foreign = std::ranges::find_if(lines, [](const std::string& line) {
      return !trim(line).empty() && line[0] != ' ' && trim(line) != "{" && trim(line) != "}";
    });
    if (foreign == lines.end() || foreign->starts_with("{\"")) throw;
    refuse_standard_output(source,
                           fmt::format("has other text beside its JSON, such as '{}' on line {}",
                                       excerpt(trim(*foreign)), foreign - lines.begin() + 1));
  }
}

Results gbench_document(const Json& json) {
  refuse_other_tools(json);
  if (!json["benchmarks"].is_array()) throw InputError("\"benchmarks\" must be an array");
  GbenchGroups groups;
  std::size_t index = 0;
  for (const Json& element : json["benchmarks"]) {
    GbenchRow row;
    with_context(fmt::format("benchmarks[{}]", index), [&] { row = gbench_row(element); });
    ++index;
    if (!row.is_fit()) groups.add(std::move(row));
  }
  return {.cases = groups.cases()};
}

}  // namespace

std::optional<Results> results_from_gbench(std::string_view text, std::string_view source) {
  if (text.find("\"benchmarks\"") == std::string_view::npos) {
    if (text.find(" CPU   Iterations") != std::string_view::npos && !text.starts_with('{'))
      refuse_standard_output(source, "is Google Benchmark's table for the console");
    return std::nullopt;
  }
  const Json json = parse_gbench_json(text, source);
  if (!json.contains("benchmarks") || json.contains("format")) return std::nullopt;
  return with_context(fmt::format("cannot read benchmarks from {}", source),
                      [&] { return gbench_document(json); });
}

}  // namespace assay
