#include "reports/summary.hpp"

#include <algorithm>
#include <map>

#include "base/format.hpp"
#include "base/text.hpp"
#include "reports/kernel_time.hpp"
#include "reports/solutions.hpp"
#include "results/doubts.hpp"
#include "results/sources.hpp"

namespace assay {
namespace {

constexpr std::int64_t kLongestList = 20;

// "a, b, c and 4 more"
std::string named_cases(const std::vector<std::string>& ids) {
  constexpr std::ptrdiff_t kMostNamed = 3;
  if (std::ssize(ids) <= kMostNamed) return join(ids, ", ");
  return fmt::format("{} and {} more", join({ids.begin(), ids.begin() + kMostNamed}, ", "),
                     std::ssize(ids) - kMostNamed);
}

// Each distinct warning or plain tolerance, with the cases that have it.
std::vector<Cell> case_caveats(const Results& results) {
  std::map<std::string, std::vector<std::string>> cases_of;
  for (const CaseResult& result : results.cases) {
    for (const std::string& warning : case_warnings(results.context, result))
      cases_of["warning: " + warning].push_back(result.id);
    if (!result.plain_tolerance.empty())
      cases_of["plain tolerance: " + result.plain_tolerance].push_back(result.id);
  }
  std::vector<Cell> lines;
  for (const auto& [text, ids] : cases_of) {
    if (std::ssize(lines) == kLongestList) {
      lines.push_back(
          {fmt::format("and {} more, beside their cases", std::ssize(cases_of) - kLongestList),
           Ink::kYellow});
      break;
    }
    lines.push_back({fmt::format("{} ({})", text, named_cases(ids)), Ink::kYellow});
  }
  return lines;
}

std::vector<Cell> series_gaps(const Series& series) {
  std::vector<Cell> lines;
  lines.reserve(series.missing_shards.size() + 1);
  for (const std::string& shard : series.missing_shards)
    lines.push_back({"missing: " + shard, Ink::kRed});
  if (!series.results.context.complete) {
    lines.push_back({"incomplete: the run was interrupted, or is still going on", Ink::kYellow});
  }
  return lines;
}

std::vector<Cell> of_every_series(const Report& report,
                                  std::vector<Cell> (*lines_of)(const Series&)) {
  std::vector<Cell> lines;
  for (std::size_t s = 0; s < report.series.size(); ++s) {
    for (Cell& line : lines_of(report.series[s])) {
      if (report.series.size() > 1) line.text = report.labels[s] + ": " + line.text;
      lines.push_back(std::move(line));
    }
  }
  return lines;
}

}  // namespace

Cell verdict_line(const Report& report) {
  std::int64_t passed = 0;
  std::int64_t failed = 0;
  for (const Entry& entry : report.entries) {
    passed += entry.result->verdict.status == Status::kPass ? 1 : 0;
    failed += is_failure(entry.result->verdict.status) ? 1 : 0;
  }
  const std::int64_t skipped = std::ssize(report.entries) - passed - failed;
  Cell line{counted(passed, "case") + " passed", Ink::kGreen};
  if (passed > 1 && skipped == 0) line.text = "All " + line.text;
  if (passed == 0) line = {"No case was run", Ink::kYellow};
  if (failed > 0)
    line = {fmt::format("{} of {} failed", failed, counted(passed + failed, "case")), Ink::kRed};
  if (skipped > 0) line.text += fmt::format(", {} skipped", skipped);
  if (!report_gaps(report).empty()) {
    line.text += "; the run is incomplete";
    if (failed == 0) line.ink = Ink::kYellow;
  }
  return line;
}

std::vector<Cell> series_caveats(const Series& series) {
  const Context& context = series.results.context;
  std::vector<Cell> lines = series_gaps(series);
  for (std::string& line : solution_lines(series.results)) lines.push_back({std::move(line)});
  for (const std::string& warning : context.warnings)
    lines.push_back({"warning: " + warning, Ink::kYellow});
  for (Cell& line : case_caveats(series.results)) lines.push_back(std::move(line));
  if (!context.no_gpu_reason.empty()) {
    lines.push_back({"ran without a GPU: " + context.no_gpu_reason, Ink::kDim});
  }
  if (const std::string line = no_kernel_time_line(series.results); !line.empty())
    lines.push_back({line, Ink::kDim});
  return lines;
}

std::vector<Cell> report_caveats(const Report& report) {
  return of_every_series(report, series_caveats);
}

std::vector<Cell> report_gaps(const Report& report) { return of_every_series(report, series_gaps); }

std::vector<Cell> failure_lines(const Report& report) {
  std::vector<Cell> lines;
  std::int64_t failures = 0;
  for (const Entry& entry : report.entries) {
    const Verdict& verdict = entry.result->verdict;
    if (!is_failure(verdict.status) || ++failures > kLongestList) continue;
    lines.push_back({fmt::format("{}: {}: {}", status_name(verdict.status),
                                 entry.in_series(entry.result->id), verdict.reason),
                     Ink::kRed});
  }
  if (failures > kLongestList)
    lines.push_back({fmt::format("and {} more", failures - kLongestList), Ink::kRed});
  return lines;
}

std::string machine_line(const Context& context) {
  std::vector<std::string> parts;
  const auto add = [&](const std::string& lead, const std::string& text) {
    if (!text.empty()) parts.push_back(lead + text);
  };
  add("", context.device);
  add("assay ", context.version);
  if (context.sources.empty()) add("commit ", context.commit);
  add("", sources_text(context));
  add("", context.date);
  return join(parts, ", ");
}

std::vector<Cell> series_lines(const Report& report) {
  std::vector<Cell> lines;
  for (std::size_t s = 0; s < report.series.size(); ++s) {
    const Context& context = report.series[s].results.context;
    const std::string& label = report.labels[s];
    lines.push_back({(label == context.device ? "" : label + ": ") + machine_line(context)});
  }
  return lines;
}

}  // namespace assay
