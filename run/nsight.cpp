#include "run/nsight.hpp"

#include <algorithm>
#include <cmath>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/process.hpp"
#include "base/scoped_variable.hpp"
#include "base/scratch_file.hpp"
#include "base/text.hpp"
#include "plugins/tools.hpp"
#include "run/ncu_export.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;

// Counting launches needs no replay, but still takes milliseconds for each.
constexpr std::int64_t kMostCounted = 300;

std::vector<std::string> joined_words(std::initializer_list<std::vector<std::string>> parts) {
  std::vector<std::string> words;
  for (const auto& part : parts) words.insert(words.end(), part.begin(), part.end());
  return words;
}

bool is_among(const std::vector<std::string>& words, std::string_view option) {
  return std::ranges::any_of(words,
                             [&](const std::string& word) { return word.starts_with(option); });
}

// Of "--option value" or "--option=value"; empty if the option is not among the words.
std::string value_of(const std::vector<std::string>& words, const std::string& option) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == option && i + 1 < words.size()) return words[i + 1];
    if (words[i].starts_with(option + "=")) return words[i].substr(option.size() + 1);
  }
  return "";
}

// ncu writes numbers as the locale does: "66,58".
Finished run_in_c_locale(const std::vector<std::string>& command) {
  const ScopedVariable locale("LC_ALL", "C");
  return run_program(command);
}

std::vector<KernelMetrics> imported_kernels(const std::string& ncu, const fs::path& report) {
  const Finished exported =
      run_in_c_locale({ncu, "--import", report, "--csv", "--page", "raw", "--print-units", "base"});
  std::vector<KernelMetrics> kernels = parse_ncu_export(exported.printed);
  if (!exported.succeeded && kernels.empty()) {
    throw MachineError(
        fmt::format("ncu cannot read {}\n{}", report.string(), trim(exported.printed)));
  }
  return kernels;
}

// ncu runs each kernel several times, and either flushes the caches before every pass or never.
// That is what one kernel was timed with, but not what follows another.
std::string cache_note(bool timed_warm, bool flushed, const Counters& counters) {
  if (timed_warm && flushed) return "ncu flushed the caches, but the case was timed warm";
  if (!timed_warm && !flushed) return "ncu left the caches warm, but the case was timed cold";
  if (counters.kernels <= 1 && !counters.capped) return "";
  return fmt::format(
      "ncu cannot restore what one kernel leaves in the caches for the next, so each {}",
      flushed ? "began cold; when timed, only the first did" : "found its own data there instead");
}

// The tools expand %p and its like in the name of their report.
std::string literal_path(const fs::path& path) { return with_replaced(path.string(), "%", "%%"); }

// Returns all that the tool printed. The cases have passed, so a failure here is the tool's.
std::string run_under(const std::vector<std::string>& command, const Profiler& profiler,
                      const Plan& plan) {
  const ScratchFile log;
  Supervisor supervisor(profiler.host, HUGE_VAL, command, log.descriptor());
  Job job = profiler.job;
  job.task = Task::kProfile;
  std::string failure;
  for (const PlannedWorkload& planned : plan) {
    std::vector<CaseResult> done;
    supervisor.run(planned, job, done);
    for (const CaseResult& result : done) {
      if (result.verdict.status != Status::kPass) failure = result.verdict.reason;
    }
  }
  const bool ended_well = supervisor.finish();
  std::string printed = log.text();
  if (printed.find("ERR_NVGPUCTRPERM") != std::string::npos) {
    throw MachineError(
        "this user may not read the GPU's counters (ERR_NVGPUCTRPERM). Run as root (in a "
        "container, with --cap-add=SYS_ADMIN), or have an administrator load the driver with "
        "NVreg_RestrictProfilingToAdminUsers=0");
  }
  if (ended_well && failure.empty()) return printed;
  throw MachineError(fmt::format("{} failed{}{}\n{}", fs::path(command[0]).filename().string(),
                                 failure.empty() ? "" : ": ", failure, trim(printed)));
}

}  // namespace

std::string metrics_for(const std::string& device) {
  const Finished listing = run_in_c_locale({require_tool(kNcu), "--query-metrics"});
  return ncu_metrics(listing.succeeded ? listing.printed : "", device);
}

std::vector<std::string> report_names(const std::string& tool, const Plan& plan) {
  // An nsys without its importer leaves the raw recording, which Nsight Systems opens too.
  if (tool == "nsys") return {"timeline.nsys-rep", "timeline.qdstrm"};
  std::vector<std::string> names;
  for (const CaseResult& one : cases_of(plan)) names.push_back(one.nvtx_range + ".ncu-rep");
  return names;
}

Counters Profiler::count(const PlannedWorkload& planned, const CaseResult& result,
                         const std::string& metrics) const {
  const std::string ncu = require_tool(kNcu);
  Plan one{planned};
  drop_cases(one, [&](const CaseResult& other) { return other.id != result.id; });
  const auto selecting = [&](std::int64_t most, const std::vector<std::string>& users) {
    std::vector<std::string> words{ncu, "--nvtx", "--nvtx-include",
                                   fmt::format("assay@{}/timed/", result.nvtx_range)};
    // ncu refuses an option twice, so one of the user's replaces ours.
    if (!is_among(users, "--clock-control")) words.insert(words.end(), {"--clock-control", "none"});
    if (!is_among(users, "--launch-count") && !is_among(users, "-c")) {
      words.insert(words.end(), {"--launch-count", std::to_string(most)});
    }
    return words;
  };

  const fs::path report = folder / (result.nvtx_range + ".ncu-rep");
  std::error_code ignored;
  fs::remove(report, ignored);
  std::vector<std::string> caching;
  if (job.sampling.warm && !is_among(arguments, "--cache-control"))
    caching = {"--cache-control", "none"};
  run_under(joined_words({selecting(most_kernels, arguments),
                          caching,
                          {"--section", "LaunchStats", "--metrics", metrics, "--force-overwrite",
                           "--export", literal_path(report)},
                          arguments}),
            *this, one);
  if (!exists(report, ignored))
    return {.limiter = "something other than a kernel: it launched none"};
  const std::vector<KernelMetrics> kernels = imported_kernels(ncu, report);

  double share = 1;
  if (std::ssize(kernels) >= most_kernels || !arguments.empty()) {  // those may select kernels too
    const std::int64_t limit = most_kernels + kMostCounted;
    const std::string census =
        run_under(joined_words({selecting(limit, {}),
                                {"--metrics", "launch__grid_size", "--cache-control", "none",
                                 "--csv", "--page", "raw"}}),
                  *this, one);
    const std::int64_t all = std::ssize(parse_ncu_export(census));
    share = all == 0 || all >= limit
                ? 0
                : static_cast<double>(kernels.size()) / static_cast<double>(all);
  }
  Counters counters = summarise_kernels(kernels, share, result);
  counters.report = report;
  const bool flushed = caching.empty() && value_of(arguments, "--cache-control") != "none";
  counters.cache_note = cache_note(job.sampling.warm, flushed, counters);
  return counters;
}

fs::path Profiler::record_timeline(const Plan& plan) const {
  const std::string printed = run_under(
      joined_words({{require_tool(kNsys), "profile", "--trace=cuda,nvtx", "--force-overwrite=true",
                     "--output=" + literal_path(folder / "timeline")},
                    arguments}),
      *this, plan);
  for (const std::string& name : report_names("nsys", plan)) {
    if (exists(folder / name)) return folder / name;
  }
  throw MachineError(fmt::format("nsys wrote no timeline\n{}", trim(printed)));
}

}  // namespace assay
