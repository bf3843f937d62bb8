#include "reports/markdown.hpp"

#include <cctype>

#include "base/format.hpp"
#include "base/text.hpp"
#include "reports/ladder.hpp"
#include "reports/notes.hpp"
#include "reports/summary.hpp"
#include "reports/winners.hpp"
#include "reports/wording.hpp"

namespace assay {
namespace {

bool is_inside_word(const std::string& text, std::size_t i) {
  const auto is_letter = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  return i > 0 && i + 1 < text.size() && is_letter(text[i - 1]) && is_letter(text[i + 1]);
}

// "- x" and "1. x" would begin a list.
bool is_list_marker(const std::string& text, std::size_t i) {
  if (i + 1 < text.size() && text[i + 1] != ' ' && text[i + 1] != text[i]) return false;
  if (text[i] == '-' || text[i] == '+') return i == 0;
  return (text[i] == '.' || text[i] == ')') && i > 0 && text.find_first_not_of("0123456789") == i;
}

std::string markdown_cell(const Cell& cell) {
  const std::string text = markdown_text(cell.text);
  const bool is_strong = cell.ink == Ink::kBold || cell.ink == Ink::kRed;
  return is_strong && !text.empty() ? "**" + text + "**" : text;
}

std::string markdown_workload(const WorkloadEntries& workload) {
  const Ladder table = ladder(workload);
  std::vector<Cell> notes = table_notes(workload);
  if (!table.legend().empty()) notes.insert(notes.begin(), {table.legend()});
  return fmt::format("### {}\n\n{}{}", markdown_text(workload_title(*workload[0].result)),
                     markdown_table(table.all_columns()), markdown_list(notes));
}

}  // namespace

std::string markdown_text(std::string_view text) {
  constexpr std::string_view kSpecial = "\\`*_[]|~$#";
  const std::string line(trim(printable(text)));
  std::string safe;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char letter = line[i];
    if (letter == '&') {
      safe += "&amp;";
    } else if (letter == '<' || letter == '>') {
      safe += letter == '<' ? "&lt;" : "&gt;";
    } else {
      const bool is_special = kSpecial.find(letter) != std::string_view::npos &&
                              (letter != '_' || !is_inside_word(line, i));
      if (is_special || is_list_marker(line, i)) safe += '\\';
      safe += letter;
    }
  }
  return safe;
}

std::string markdown_table(std::vector<Column> columns) {
  std::erase_if(columns, is_blank);
  if (columns.empty()) return "";
  std::string text;
  const auto add_line = [&](const auto& text_of) {
    for (const Column& column : columns) text += "| " + text_of(column) + " ";
    text += "|\n";
  };
  add_line([](const Column& column) { return markdown_text(column.head); });
  add_line([](const Column& column) {
    return std::string(column.align == Align::kLeft ? ":--" : "--:");
  });
  for (std::size_t row = 0; row < columns[0].cells.size(); ++row) {
    add_line([&](const Column& column) { return markdown_cell(column.cells[row]); });
  }
  return text + '\n';
}

std::string markdown_list(const std::vector<Cell>& lines) {
  std::string text;
  for (const Cell& line : lines) text += "- " + markdown_cell(line) + '\n';
  return text.empty() ? text : text + '\n';
}

std::string markdown_report(const Report& report) {
  std::vector<Cell> lines = series_lines(report);
  for (Cell& line : report_caveats(report)) lines.push_back(std::move(line));
  for (Cell& line : failure_lines(report)) lines.push_back(std::move(line));
  std::string text = fmt::format("## {}\n\n{}{}", verdict_line(report).text, markdown_list(lines),
                                 markdown_table(winners_table(report)));
  for (const ProblemEntries& problem : report.problems) {
    for (const WorkloadEntries& workload : problem.workloads) text += markdown_workload(workload);
  }
  text.pop_back();
  return text;
}

}  // namespace assay
