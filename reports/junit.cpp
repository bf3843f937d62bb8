#include "reports/junit.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "reports/kernel_time.hpp"
#include "reports/markup.hpp"
#include "reports/notes.hpp"

namespace assay {
namespace {

Markup junit_lines(std::string_view text) {
  Markup lines;
  for (const std::string& line : split(text, '\n')) lines += Markup(line) + Markup::verbatim("\n");
  return lines;
}

struct JunitSuite {
  Markup cases;
  std::map<std::string_view, std::int64_t> outcomes;
  std::int64_t tests = 0;

  // `outcome` is "failure", "error", "skipped" or, for a pass, empty. Some viewers show only its
  // message, and others only its body.
  void add(Attributes test, std::string_view outcome, std::string_view type,
           std::string_view reason, const Markup& output = {}) {
    ++tests;
    ++outcomes[outcome];
    Markup content;
    if (!outcome.empty())
      content = element(outcome, {{"type", type}, {"message", reason}}, junit_lines(reason));
    cases += block("testcase", test, content + output);
  }
};

std::string_view junit_outcome(Status status) {
  if (status == Status::kPass) return "";
  if (status == Status::kSkipped) return "skipped";
  return status == Status::kCrashed || status == Status::kTimeout ? "error" : "failure";
}

void add_junit_case(JunitSuite& suite, const Entry& entry) {
  const CaseResult& result = *entry.result;
  const Status status = result.verdict.status;
  Markup notes;
  for (const Cell& note : table_notes({&entry, 1}))
    notes += Markup(note.text) + Markup::verbatim("\n");
  suite.add({{"classname", entry.in_series(result.problem)},
             {"name", result.id},
             {"time", result.timed() ? fmt::format("{:.9f}", result.time_s) : ""}},
            junit_outcome(status), is_failure(status) ? status_name(status) : "",
            result.verdict.reason, notes.empty() ? notes : element("system-out", {}, notes));
}

}  // namespace

std::string junit_report(const Report& report) {
  std::vector<JunitSuite> suites(report.series.size());
  for (const Entry& entry : report.entries) add_junit_case(suites[entry.series], entry);
  const Markup line_end = Markup::verbatim("\n");
  Markup all = line_end;
  for (std::size_t s = 0; s < suites.size(); ++s) {
    JunitSuite& suite = suites[s];
    for (const std::string& shard : report.series[s].missing_shards) {
      suite.add({{"classname", "assay"}, {"name", shard}}, "error", "missing", "missing: " + shard);
    }
    if (!report.series[s].results.context.complete) {
      suite.add({{"classname", "assay"}, {"name", "the whole run"}}, "error", "incomplete",
                "the run is incomplete");
    }
    if (const std::string line = no_kernel_time_line(report.series[s].results); !line.empty())
      suite.cases += block("system-out", {}, line);
    all += block("testsuite",
                 {{"name", report.labels[s]},
                  {"tests", std::to_string(suite.tests)},
                  {"failures", std::to_string(suite.outcomes["failure"])},
                  {"errors", std::to_string(suite.outcomes["error"])},
                  {"skipped", std::to_string(suite.outcomes["skipped"])}},
                 line_end + suite.cases);
  }
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" +
         block("testsuites", {{"name", "assay"}}, all).str();
}

}  // namespace assay
