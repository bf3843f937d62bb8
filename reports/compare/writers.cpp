#include "reports/compare/writers.hpp"

#include <algorithm>
#include <array>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "formats/json.hpp"
#include "reports/html/page.hpp"
#include "reports/markdown.hpp"
#include "reports/summary.hpp"
#include "results/sources.hpp"

namespace assay {
namespace {

Ink change_ink(Change change) {
  if (fails_gate(change)) return Ink::kRed;
  if (change == Change::kInconclusive) return Ink::kYellow;
  return change == Change::kFaster || change == Change::kFixed ? Ink::kGreen : Ink::kDim;
}

std::map<Change, std::int64_t> change_counts(const Comparison& comparison) {
  std::map<Change, std::int64_t> counts;
  for (const ComparedCase& one : comparison.cases) ++counts[one.change];
  return counts;
}

// "Failed: 1 slower, 21 same". Only verdicts that occur are named.
Cell gate_line(const Comparison& comparison) {
  std::vector<std::string> parts;
  if (comparison.compared_nothing()) parts.emplace_back("nothing was compared");
  if (!comparison.before->missing_shards.empty() || !comparison.after->missing_shards.empty()) {
    parts.emplace_back("a shard is missing");
  }
  if (!comparison.after->results.context.complete) parts.emplace_back("NEW is incomplete");
  if (comparison.before->mixed || comparison.after->mixed)
    parts.emplace_back("a side mixes commits");
  for (const auto& [change, count] : change_counts(comparison)) {
    parts.push_back(fmt::format("{} {}", count, change_name(change)));
  }
  Cell line{"Passed: " + join(parts, ", "), Ink::kGreen};
  if (!comparison.passes()) line = {"Failed: " + join(parts, ", "), Ink::kRed};
  const auto grew = std::ranges::count_if(comparison.cases, &ComparedCase::error_grew);
  if (grew > 0) {
    line.text += "; the error grew tenfold or more in " + counted(grew, "case");
    if (line.ink == Ink::kGreen) line.ink = Ink::kYellow;
  }
  return line;
}

std::vector<Cell> side_lines(const Comparison& comparison) {
  const auto line = [](const std::string& side, const Series& series) {
    const Context& context = series.results.context;
    std::vector<std::string> parts{series.source, context.label, machine_line(context)};
    std::erase(parts, "");
    return Cell{side + ": " + join(parts, ", ")};
  };
  return {line("OLD", *comparison.before),
          line("NEW", *comparison.after),
          {fmt::format("threshold: {:g}%{}", 100 * comparison.threshold,
                       comparison.paired ? ", on pairs of samples" : "")}};
}

bool noise_is_unknown(const Comparison& comparison) {
  return std::ranges::any_of(comparison.cases, [](const ComparedCase& one) {
    return one.relative && one.pairs == 0 &&
           std::min(one.before.medians_s.size(), one.after.medians_s.size()) == 1;
  });
}

std::vector<Cell> comparison_caveats(const Comparison& comparison) {
  std::vector<Cell> lines;
  const auto add_side = [&](const std::string& side, const Series& series) {
    for (const Cell& line : series_caveats(series)) {
      const auto same = std::ranges::find(lines, "OLD: " + line.text, &Cell::text);
      if (side == "NEW" && same != lines.end()) {
        same->text = "OLD and NEW: " + line.text;
      } else {
        lines.push_back({side + ": " + line.text, line.ink});
      }
    }
    if (!series.validated) {
      lines.push_back(
          {side + ": not validated: Google Benchmark's files carry no verdict", Ink::kYellow});
    }
  };
  add_side("OLD", *comparison.before);
  add_side("NEW", *comparison.after);
  const auto add_difference = [&](const char* what, std::string Context::*name) {
    const std::string& one = comparison.before->results.context.*name;
    const std::string& other = comparison.after->results.context.*name;
    if (one.empty() || other.empty() || one == other) return;
    lines.push_back({fmt::format("the {} differ: {}, then {}", what, one, other), Ink::kYellow});
  };
  add_difference("devices", &Context::device);
  if (comparison.after->results.context.no_gpu_reason.empty())
    add_difference("CPUs", &Context::cpu);
  if (const int threads = comparison.before->results.context.cpu_threads,
      now = comparison.after->results.context.cpu_threads;
      threads > 0 && now > 0 && threads != now)
    lines.push_back(
        {fmt::format("the CPU threads differ: {}, then {}", threads, now), Ink::kYellow});
  add_difference("build types", &Context::build_type);
  if (noise_is_unknown(comparison)) {
    lines.push_back(
        {"run-to-run noise is unknown: give each side a folder of several runs, as --repeat 3 "
         "writes",
         Ink::kYellow});
  }
  if (comparison.left_out > 0) {
    lines.push_back({fmt::format("left out, as timed on neither side: {}",
                                 counted(comparison.left_out, "case")),
                     Ink::kDim});
  }
  return lines;
}

std::string plain_tolerance_of(const ComparedCase& one) {
  return (one.after.result != nullptr ? one.after : one.before).result->plain_tolerance;
}

std::string change_text(std::optional<double> relative) {
  return relative ? fmt::format("{:+.1f}%", 100 * *relative) : "";
}

Cell note_cell(const ComparedCase& one, bool validated) {
  const std::string tolerance = plain_tolerance_of(one);
  std::vector<std::string> notes = one.notes;
  notes.insert(notes.end(), {validated ? "" : "not validated", one.reason,
                             tolerance.empty() ? "" : "plain tolerance: " + tolerance});
  std::erase(notes, "");
  return {join(notes, "; "), one.error_grew ? Ink::kYellow : Ink::kPlain};
}

std::vector<Column> comparison_columns(const Comparison& comparison) {
  const auto time_cell = [](const Measurement& side) {
    const auto time_s = side.time_s();
    return Cell{time_s ? format_seconds(*time_s) : ""};
  };
  std::vector<Column> columns{{"verdict", Align::kLeft},
                              {"case", Align::kLeft},
                              {"OLD"},
                              {"NEW"},
                              {"change"},
                              {"between"},
                              {"kernel time"},
                              {"runs"},
                              {"pairs"},
                              {"note", Align::kLeft}};
  for (const ComparedCase& one : comparison.cases) {
    const Ink ink = change_ink(one.change);
    const std::string between =
        one.bounds ? change_text(one.bounds->low) + " and " + change_text(one.bounds->high) : "";
    const std::string runs =
        fmt::format("{}, {}", one.before.medians_s.size(), one.after.medians_s.size());
    add_row(columns, {{std::string(change_name(one.change)), ink},
                      {one.id},
                      time_cell(one.before),
                      time_cell(one.after),
                      {change_text(one.relative), ink},
                      {between, Ink::kDim},
                      {change_text(one.kernel_relative)},
                      {one.pairs > 0 ? "" : runs, Ink::kDim},
                      {one.pairs > 0 ? std::to_string(one.pairs) : "", Ink::kDim},
                      note_cell(one, comparison.validated())});
  }
  return columns;
}

Json number_or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

Json side_json(const Series& series) {
  const Context& context = series.results.context;
  Json json;
  json["source"] = series.source;
  json["device"] = context.device;
  json["commit"] = tested_commits(context);
  json["dirty"] = has_dirty_source(context);
  json["assay_commit"] = context.commit;
  json["complete"] = context.complete;
  json["missing_shards"] = series.missing_shards;
  return json;
}

Json compared_case_json(const ComparedCase& one, bool validated) {
  Json json;
  json["id"] = one.id;
  json["verdict"] = change_name(one.change);
  json["reason"] = one.reason;
  json["validated"] = validated;
  json["plain_tolerance"] = plain_tolerance_of(one);
  json["old_time_s"] = number_or_null(one.before.time_s());
  json["new_time_s"] = number_or_null(one.after.time_s());
  json["change"] = number_or_null(one.relative);
  json["change_bounds"] = one.bounds ? Json::array({one.bounds->low, one.bounds->high}) : Json();
  json["pairs"] = one.pairs;
  json["old_busy_s"] = number_or_null(one.before.kernel_time_s());
  json["new_busy_s"] = number_or_null(one.after.kernel_time_s());
  constexpr std::array kCauses{"", "kernels", "gaps", "both"};  // in the order of Cause
  json["cause"] = kCauses.at(static_cast<std::size_t>(one.cause));
  json["error_grew"] = one.error_grew;
  json["notes"] = one.notes;
  json["old_medians_s"] = one.before.medians_s;
  json["new_medians_s"] = one.after.medians_s;
  return json;
}

}  // namespace

std::vector<std::string> comparison_formats() { return {"text", "md", "html", "json"}; }

std::string render_comparison(const Comparison& comparison, const std::string& format,
                              TerminalStyle style) {
  if (format == "text") return comparison_text(comparison, style);
  if (format == "md") return comparison_markdown(comparison);
  if (format == "html") return comparison_html(comparison);
  if (format == "json") return comparison_json(comparison);
  throw InputError(fmt::format("the format of a comparison is one of {}, not '{}'",
                               join(comparison_formats(), ", "), excerpt(format)));
}

std::string comparison_text(const Comparison& comparison, TerminalStyle style) {
  constexpr int kUncutWidth = 1000;  // ids and reasons stay whole, on one line, for grep
  const auto lines = [&](const std::vector<Cell>& cells) {
    std::string text;
    for (const Cell& cell : cells) text += inked(wrapped(cell.text), cell.ink, style.colour);
    return text;
  };
  const std::string table =
      aligned_columns(comparison_columns(comparison), style.colour, kUncutWidth);
  return lines(side_lines(comparison)) + '\n' + (table.empty() ? "" : table + '\n') +
         lines(comparison_caveats(comparison)) + lines({gate_line(comparison)});
}

std::string comparison_markdown(const Comparison& comparison) {
  std::vector<Cell> lines = side_lines(comparison);
  for (Cell& line : comparison_caveats(comparison)) lines.push_back(std::move(line));
  std::string text = fmt::format("## {}\n\n{}{}", gate_line(comparison).text, markdown_list(lines),
                                 markdown_table(comparison_columns(comparison)));
  text.pop_back();
  return text;
}

std::string comparison_html(const Comparison& comparison) {
  const Cell verdict = gate_line(comparison);
  const Markup header = html_verdict("assay compare", verdict) +
                        html_list(side_lines(comparison), "sides") +
                        html_list(comparison_caveats(comparison), "caveats");
  return html_page(verdict.text,
                   block("header", {}, header) + html_toolbar({}) +
                       block("main", {}, html_long_table(comparison_columns(comparison))));
}

std::string comparison_json(const Comparison& comparison) {
  Json json;
  json["format"] = 1;
  json["passed"] = comparison.passes();
  json["threshold"] = comparison.threshold;
  json["paired"] = comparison.paired;
  json["old"] = side_json(*comparison.before);
  json["new"] = side_json(*comparison.after);
  json["counts"] = Json::object();
  for (const auto& [change, count] : change_counts(comparison))
    json["counts"][std::string(change_name(change))] = count;
  json["notes"] = Json::array();
  for (const Cell& line : comparison_caveats(comparison)) json["notes"].push_back(line.text);
  Json& cases = json["cases"] = Json::array();
  for (const ComparedCase& one : comparison.cases)
    cases.push_back(compared_case_json(one, comparison.validated()));
  return dump_json(json, 1) + '\n';
}

}  // namespace assay
