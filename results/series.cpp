#include "results/series.hpp"

#include <algorithm>
#include <regex>
#include <set>
#include <unordered_map>

#include "assay/error.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "core/bound_kind.hpp"
#include "results/gbench_file.hpp"
#include "results/results_file.hpp"
#include "results/sharing.hpp"
#include "results/sources.hpp"
#include "results/stats.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_mixture(const std::string& source, const std::string& what) {
  throw InputError(fmt::format("{} holds more than one run: {}. Give each run a folder of its own",
                               source, what));
}

void add_new_warnings(std::vector<std::string>& warnings, const std::vector<std::string>& more) {
  for (const std::string& warning : more) {
    if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
  }
}

void merge_context(Series& series, const Context& part) {
  Context& whole = series.results.context;
  if (part.device != whole.device) {
    refuse_mixture(series.source,
                   fmt::format("one on '{}', one on '{}'", whole.device, part.device));
  }
  if (part.shards != whole.shards) {
    refuse_mixture(series.source, fmt::format("one in {} shards, one in {}",
                                              std::max(whole.shards, 1), std::max(part.shards, 1)));
  }
  const auto differ_in = [&](const std::string& detail) {
    return part.details.contains(detail) && whole.details.contains(detail) &&
           part.details.at(detail) != whole.details.at(detail);
  };
  if (differ_in("plan")) {
    refuse_mixture(series.source, "its shards were given different cases, seeds or inputs");
  }
  series.mixed |= part.commit != whole.commit || sources_text(part) != sources_text(whole);
  if (part.commit != whole.commit) {
    add_new_warnings(whole.warnings,
                     {fmt::format("the files come from different commits, {} and {}", whole.commit,
                                  part.commit)});
  } else if (sources_text(part) != sources_text(whole)) {
    const auto text = [](const Context& context) {
      return context.sources.empty() ? "none" : sources_text(context);
    };
    add_new_warnings(whole.warnings, {fmt::format("the files come from different sources: {}; {}",
                                                  text(whole), text(part))});
  } else if (differ_in("build")) {
    add_new_warnings(whole.warnings,
                     {"the files come from different builds of assay or of a plug-in"});
  }
  add_new_warnings(whole.warnings, part.warnings);
  whole.complete = whole.complete && part.complete;
  whole.no_probes |= part.no_probes;
  if (whole.no_kernel_time_reason.empty()) whole.no_kernel_time_reason = part.no_kernel_time_reason;
}

// Pooled samples pair up only with those of the same processes, in the same order.
void merge_pairings(Context& whole, const std::vector<Results>& parts) {
  std::string all;
  for (const Results& part : parts) {
    const auto found = part.context.details.find(kPairingDetail);
    if (found == part.context.details.end() || found->second.empty()) {
      whole.details.erase(kPairingDetail);
      return;
    }
    all += (all.empty() ? "" : " ") + found->second;
  }
  whole.details[kPairingDetail] = all;
}

struct KernelTrace {
  double busy_s = 0;
  std::int64_t launches = 0;
  std::vector<KernelTime> kernels;
};

// One process's kernels stand for all, since another may have launched others: it may have tuned
// itself differently. Returns each process's kernel time.
std::vector<double> merge_traces(CaseResult& whole, std::vector<KernelTrace> traces) {
  if (!whole.timed() || traces.empty()) return {};
  std::vector<double> busy_s(traces.size());
  std::ranges::transform(traces, busy_s.begin(), &KernelTrace::busy_s);
  std::ranges::sort(traces, {}, &KernelTrace::busy_s);
  KernelTrace& middle = traces[(traces.size() - 1) / 2];
  whole.busy_s = median(busy_s);
  whole.launches = middle.launches;
  whole.kernels = std::move(middle.kernels);
  return busy_s;
}

// Of two repeats, the one that ranks higher speaks for the case.
int repeat_rank(const CaseResult& result) {
  if (is_failure(result.verdict.status)) return 3;
  if (result.timed()) return 2;
  return result.verdict.status == Status::kPass ? 1 : 0;
}

void merge_repeat(Series& series, std::size_t index, CaseResult repeat) {
  CaseResult& whole = series.results.cases[index];
  std::vector<double>& medians = series.medians_s[index];
  if (whole.timed() && repeat.timed()) {
    if (const std::string what = conditions_difference(whole, repeat); !what.empty()) {
      refuse_mixture(series.source, fmt::format("the rows of {} differ in {}", whole.id, what));
    }
    medians.push_back(repeat.time_s);
    whole.samples_s.insert(whole.samples_s.end(), repeat.samples_s.begin(), repeat.samples_s.end());
    whole.verdict = combined(whole.verdict, repeat.verdict);
    whole.gated = whole.gated && repeat.gated;
    whole.late_gates += repeat.late_gates;
    whole.checked_launches += repeat.checked_launches;
    if (!whole.counters) whole.counters = repeat.counters;
    add_new_warnings(whole.warnings, repeat.warnings);
  } else if (repeat_rank(repeat) > repeat_rank(whole)) {
    medians.assign(repeat.timed() ? 1 : 0, repeat.time_s);
    whole = std::move(repeat);
  }
}

std::vector<std::string> absent_shards(std::set<int> present, int shards) {
  std::vector<std::string> absent;
  present.insert(shards);
  int next = 0;
  for (const int shard : present) {
    if (shard < 0 || shard > shards) continue;
    if (shard == next + 1) absent.push_back(fmt::format("shard {} of {}", next, shards));
    if (shard > next + 1)
      absent.push_back(fmt::format("shards {} to {} of {}", next, shard - 1, shards));
    if (shard < shards) next = shard + 1;
  }
  return absent;
}

template <class Wanted>
std::vector<fs::path> json_files_in(const fs::path& folder, Wanted wanted, std::error_code& error) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    if (name.ends_with(".json") && wanted(name)) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

std::vector<fs::path> files_to_read(const fs::path& folder) {
  std::vector<fs::path> files = results_files_in(folder);
  if (!files.empty()) return files;
  std::error_code error;
  files = json_files_in(
      folder, [](const std::string& name) { return !name.starts_with('.'); }, error);
  if (error) throw InputError(fmt::format("cannot read {}: {}", folder.string(), error.message()));
  if (files.empty())
    throw InputError(folder.string() + " holds no results.json, nor any other .json file");
  return files;
}

std::string param_or_none(const Params& params, const std::string& name) {
  const auto found = params.find(name);
  return found == params.end() ? "none" : format_value(found->second);
}

// Older files call the default class "f32" also where a problem has only integers.
bool classes_differ(const std::string& first, const std::string& second) {
  const auto plain = [](const std::string& name) { return name == kIntegerClass ? "f32" : name; };
  return !first.empty() && !second.empty() && plain(first) != plain(second);
}

}  // namespace

bool is_results_file_name(const std::string& name) {
  // A copy such as results-old.json or results-2024.json is the user's own.
  static const std::regex written(R"(results(-\d+-of-\d+)?(-[1-9]\d{0,2}|-1000)?\.json)");
  return std::regex_match(name, written);
}

std::vector<fs::path> results_files_in(const fs::path& folder) {
  std::error_code ignored;
  return json_files_in(folder, is_results_file_name, ignored);
}

Series merged_series(std::string source, std::vector<Results> parts) {
  Series series{.source = std::move(source), .results = {parts.at(0).context}};
  std::vector<CaseResult>& cases = series.results.cases;
  std::unordered_map<std::string, std::size_t> index_of;
  std::set<int> shards;
  std::vector<std::vector<KernelTrace>> traces;
  merge_pairings(series.results.context, parts);
  for (Results& part : parts) {
    merge_context(series, part.context);
    shards.insert(part.context.shard);
    if (&part != parts.data())
      std::ranges::move(part.context.pending, std::back_inserter(series.results.context.pending));
    for (CaseResult& result : part.cases) {
      const auto [entry, is_new] = index_of.try_emplace(result.id, cases.size());
      traces.resize(index_of.size());
      if (result.timed() && result.busy_s)
        traces[entry->second].push_back({*result.busy_s, result.launches, result.kernels});
      if (is_new) {
        series.medians_s.emplace_back(result.timed() ? 1 : 0, result.time_s);
        cases.push_back(std::move(result));
      } else {
        merge_repeat(series, entry->second, std::move(result));
      }
    }
  }
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (series.medians_s[i].size() > 1) cases[i].time_s = median(cases[i].samples_s);
    series.busy_s.push_back(merge_traces(cases[i], std::move(traces[i])));
  }
  series.missing_shards = absent_shards(shards, series.results.context.shards);
  return series;
}

Series read_series(std::string source, const std::vector<fs::path>& files) {
  std::vector<Results> parts;
  std::size_t unvalidated = 0;
  for (const fs::path& file : files) {
    const std::string text = read_file(file, kMaxResultsBytes);
    std::optional<Results> plain = results_from_gbench(text, file.string());
    unvalidated += plain ? 1 : 0;
    parts.push_back(
        fit_to_share(plain ? std::move(*plain) : results_from_json(text, file.string())));
  }
  if (unvalidated > 0 && unvalidated < files.size()) {
    refuse_mixture(source, "some files are assay's, some Google Benchmark's");
  }
  Series series = merged_series(std::move(source), std::move(parts));
  series.source = without_home(series.source);
  series.validated = unvalidated == 0;
  return series;
}

Series read_series(const fs::path& path) {
  if (std::error_code ignored; fs::is_directory(path, ignored)) {
    return read_series(path.string(), files_to_read(path));
  }
  Series series = read_series(path.string(), {path});
  if (Context& context = series.results.context; !series.missing_shards.empty()) {
    context.warnings.push_back(
        fmt::format("this is only shard {} of {}", context.shard, context.shards));
    series.missing_shards.clear();
  }
  return series;
}

std::string conditions_difference(const CaseResult& first, const CaseResult& second) {
  for (const auto& param : overlaid(first.params, second.params)) {
    const std::string one = param_or_none(first.params, param.first);
    const std::string other = param_or_none(second.params, param.first);
    if (one != other) return fmt::format("the parameter {} ({}, {})", param.first, one, other);
  }
  if (first.input_digest != second.input_digest) return "the input";
  if (classes_differ(first.accuracy, second.accuracy))
    return fmt::format("the accuracy class ({}, {})", first.accuracy, second.accuracy);
  if (!first.timed() || !second.timed()) return "";
  // A file that names no mode was timed in the default one.
  const auto mode = [](const CaseResult& result) {
    return result.cache_mode.empty() ? "cold" : result.cache_mode;
  };
  if (mode(first) == mode(second)) return "";
  return fmt::format("the cache mode ({}, {})", mode(first), mode(second));
}

}  // namespace assay
