#include "reports/csv.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "reports/kernel_time.hpp"
#include "reports/terminal_text.hpp"
#include "results/doubts.hpp"
#include "results/sources.hpp"

namespace assay {
namespace {

// A spreadsheet runs a field that begins like a formula, even a quoted one. An apostrophe stops it.
std::string csv_text(std::string_view text) {
  std::string field = printable(text);
  if (trim(field).find_first_of("=+-@") == 0) field.insert(0, "'");
  if (field.find_first_of(",;\"") == std::string::npos) return field;
  return '"' + join(split(field, '"'), "\"\"") + '"';
}

// Builds the header too, so that names and values cannot get out of step.
struct CsvRow {
  std::vector<std::string> names;
  std::vector<std::string> fields;

  void text(const char* name, std::string_view value) {
    names.emplace_back(name);
    fields.push_back(csv_text(value));
  }
  void number(const char* name, std::optional<double> value) {
    names.emplace_back(name);
    fields.push_back(value ? fmt::format("{}", *value) : "");
  }
  void number_if(bool present, const char* name, double value) {
    number(name, present ? std::optional(value) : std::nullopt);
  }
  void flag(const char* name, bool value) { text(name, value ? "true" : "false"); }
};

void add_verdict_fields(CsvRow& row, const CaseResult& result) {
  std::vector<std::string> params;
  for (const auto& [name, value] : result.params)
    params.push_back(name + "=" + format_value(value));
  row.text("id", result.id);
  row.text("problem", result.problem);
  row.text("variant", result.variant);
  row.text("params", join(params, " "));
  row.text("accuracy", result.accuracy);
  row.text("status", status_name(result.verdict.status));
  row.text("reason", result.verdict.reason);
  row.text("plain_tolerance", result.plain_tolerance);
  row.number_if(result.compared, "bound_used", result.verdict.bound_used);
  row.number_if(result.compared, "max_abs_error", result.verdict.max_abs_error);
  row.number_if(result.compared, "max_ulp_error", result.verdict.max_ulp_error);
}

void add_time_fields(CsvRow& row, const Entry& entry) {
  const CaseResult& result = *entry.result;
  const bool timed = result.timed();
  const Interval middle = timed ? interquartile_range(result.samples_s) : Interval{};
  row.number_if(timed, "time_s", result.time_s);
  row.number_if(timed, "time_q1_s", middle.low);
  row.number_if(timed, "time_q3_s", middle.high);
  row.number_if(timed, "samples", static_cast<double>(result.samples_s.size()));
  row.number_if(timed, "runs", static_cast<double>(entry.medians_s.size()));
}

void add_figure_fields(CsvRow& row, const Entry& entry) {
  const Figures& figures = entry.figures;
  const Rate rate = figures.rates.empty() ? Rate{} : figures.rates[0];
  row.number_if(!figures.rates.empty(), "rate_per_s", rate.per_s);
  row.text("rate_unit", rate.unit);
  const Speedup speedup = figures.speedup.value_or(Speedup{});
  const Interval interval = speedup.interval.value_or(Interval{});
  row.text("baseline", entry.result->baseline);
  row.number_if(figures.speedup.has_value(), "speedup", speedup.ratio);
  row.number_if(speedup.interval.has_value(), "speedup_low", interval.low);
  row.number_if(speedup.interval.has_value(), "speedup_high", interval.high);
  row.number_if(figures.limit.has_value(), "limit_share", figures.limit.value_or(Limit{}).share);
  row.text("limit_set_by", figures.limit ? limiter_name(figures.limit->set_by) : "");
  row.number("bandwidth_share", figures.bandwidth_share);
  const double bytes = entry.result->working_set_bytes;
  row.number_if(bytes > 0, "working_set_bytes", bytes);
  row.flag("cached", figures.cached);
}

CsvRow csv_row(const Entry& entry, const std::string& label, bool complete) {
  const CaseResult& result = *entry.result;
  CsvRow row;
  row.text("series", label);
  row.text("device", result.on_gpu || entry.context->cpu.empty() ? entry.context->device
                                                                 : entry.context->cpu);
  add_verdict_fields(row, result);
  add_time_fields(row, entry);
  add_figure_fields(row, entry);
  row.text("cache_mode", result.cache_mode);
  std::vector<std::string> warnings = entry.context->warnings;
  for (std::string& own : case_warnings(*entry.context, result)) warnings.push_back(std::move(own));
  if (result.timed() && result.on_gpu && !result.gated) warnings.emplace_back("ungated");
  row.text("warnings", join(warnings, "; "));
  row.flag("run_complete", complete);
  row.text("bound_kind", result.bound_kind);
  row.text("commit", tested_commits(*entry.context));
  row.flag("dirty", has_dirty_source(*entry.context));
  const bool traced = result.timed() && result.busy_s;
  row.number_if(traced, "busy_s", result.busy_s.value_or(0));
  row.number_if(traced, "launches", static_cast<double>(result.launches));
  row.text("no_kernel_time_reason",
           lacks_kernel_time(result) ? entry.context->no_kernel_time_reason : "");
  return row;
}

}  // namespace

std::string csv_report(const Report& report) {
  const Context context;
  const CaseResult blank;
  std::string text = join(csv_row({&context, &blank}, "", true).names, ",") + '\n';
  for (const Entry& entry : report.entries) {
    const bool complete =
        entry.context->complete && report.series[entry.series].missing_shards.empty();
    text += join(csv_row(entry, report.labels[entry.series], complete).fields, ",") + '\n';
  }
  return text;
}

}  // namespace assay
