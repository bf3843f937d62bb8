#include "run/sanitizer.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "base/format.hpp"
#include "base/scratch_file.hpp"
#include "plugins/tools.hpp"
#include "run/sanitizer_log.hpp"

namespace assay {
namespace {

// One worker under the tool.
class Watched {
 public:
  Watched(std::string_view tool, const SanitizerRun& run)
      : run_(run), supervisor_(run.host, run.timeout_s, command(tool), log_.descriptor()) {}

  std::vector<CaseResult> run(const PlannedWorkload& planned) {
    Job job = run_.job;
    job.sanitize = true;
    job.out.clear();
    std::vector<CaseResult> done;
    supervisor_.run(planned, job, done);
    return done;
  }

  // The tool prints in its own time, so only the end of the process settles what it found.
  std::string finding_so_far() const { return read_sanitizer_log(log_.text()).finding; }
  SanitizerLog finish() {
    supervisor_.finish();
    return read_sanitizer_log(log_.text());
  }

 private:
  static std::vector<std::string> command(std::string_view tool) {
    std::vector<std::string> words{
        require_tool(kSanitizer), "--tool", std::string(tool), "--report-api-errors", "no",
        "--show-backtrace",       "no"};
    // It does not see bulk tensor stores, and would blame our copy of the outputs that they wrote.
    if (tool == "initcheck") words.insert(words.end(), {"--check-api-memory-access", "no"});
    return words;
  }

  const SanitizerRun& run_;
  ScratchFile log_;
  Supervisor supervisor_;
};

// Workloads share a worker until the tool finds something. Then each suspect runs alone.
class Inquiry {
 public:
  Inquiry(std::string_view tool, const SanitizerRun& run, Results& results)
      : tool_(tool), run_(run), results_(results) {}

  void take(PlannedWorkload planned) {
    std::erase_if(planned.cases, [&](const CaseResult& one) {
      const bool is_faulty = faulty_.contains({one.problem, one.variant});
      if (is_faulty)
        amend(one, {Status::kSkipped, fmt::format("{} had found a fault in it already", tool_)});
      return !one.on_gpu || is_faulty;
    });
    if (planned.cases.empty()) return;
    if (!shared_) shared_.emplace(tool_, run_);
    const std::vector<CaseResult> cases = shared_->run(planned);
    suspects_.push_back(planned);
    const bool failed = std::ranges::any_of(
        cases, [](const CaseResult& result) { return is_failure(result.verdict.status); });
    if (failed || !shared_->finding_so_far().empty()) conclude();
    for (const CaseResult& result : cases) {
      if (!is_failure(result.verdict.status)) continue;
      amend(result,
            {result.verdict.status, fmt::format("under {}: {}", tool_, result.verdict.reason)});
    }
  }

  void conclude() {
    const SanitizerLog log = shared_ ? shared_->finish() : SanitizerLog{};
    const std::string& finding = log.finding;
    shared_.reset();
    warn_of(log.notices);
    const Plan suspects = std::exchange(suspects_, {});
    if (finding.empty()) return;
    constexpr std::size_t kMostLag = 2;  // in workloads
    for (std::size_t back = 1; back <= std::min(kMostLag, suspects.size()); ++back) {
      if (isolate(suspects[suspects.size() - back])) return;
    }
    for (const CaseResult& one : suspects.back().cases) {
      amend(one, {Status::kUnjudged,
                  fmt::format("{} found a fault that no case repeats alone: {}", tool_, finding)});
    }
  }

 private:
  // A notice can mean that something went unchecked. The tool may give one for every kernel.
  void warn_of(const std::vector<std::string>& notices) {
    constexpr std::size_t kMostNotices = 5;
    for (const std::string& notice : notices) {
      if (noticed_.size() < kMostNotices && noticed_.insert(notice).second)
        results_.context.warnings.push_back(fmt::format("{} said: {}", tool_, notice));
    }
  }

  bool isolate(const PlannedWorkload& planned) {
    bool found = false;
    for (const CaseResult& one : planned.cases) {
      PlannedWorkload alone = planned;
      alone.cases = {one};
      Watched watched(tool_, run_);
      watched.run(alone);
      const std::string finding = watched.finish().finding;
      if (finding.empty()) continue;
      amend(one, {Status::kWrong, fmt::format("{}: {}", tool_, finding)}, true);
      faulty_.insert({one.problem, one.variant});
      found = true;
    }
    return found;
  }

  // A finding goes before any reason that the case has; otherwise the first failure stands.
  void amend(const CaseResult& one, const Verdict& verdict, bool is_finding = false) {
    Verdict& own = std::ranges::find(results_.cases, one.id, &CaseResult::id)->verdict;
    if (is_failure(own.status) && !is_finding) return;
    own.reason = verdict.reason + (is_failure(own.status) ? ". Also: " + own.reason : "");
    own.status = verdict.status;
  }

  std::string_view tool_;
  const SanitizerRun& run_;
  Results& results_;
  std::optional<Watched> shared_;
  Plan suspects_;
  std::set<std::pair<std::string, std::string>> faulty_;  // problems and variants
  std::set<std::string> noticed_;
};

}  // namespace

void sanitize(std::string_view tool, const SanitizerRun& run, const Plan& plan, Results& results) {
  Inquiry inquiry(tool, run, results);
  for (const PlannedWorkload& planned : plan) {
    run.on_workload(planned);
    inquiry.take(planned);
  }
  inquiry.conclude();
}

}  // namespace assay
