#include "reports/latex.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "reports/kernel_time.hpp"
#include "reports/ladder.hpp"
#include "reports/notes.hpp"
#include "reports/summary.hpp"
#include "reports/wording.hpp"

namespace assay {
namespace {

std::string latex_letter(char32_t code) {
  static const std::map<char32_t, const char*> commands{{'\\', "\\textbackslash{}"},
                                                        {'~', "\\textasciitilde{}"},
                                                        {'^', "\\textasciicircum{}"},
                                                        {'<', "\\textless{}"},
                                                        {'>', "\\textgreater{}"},
                                                        {'|', "\\textbar{}"},
                                                        {'"', "\\texttt{\"}"},
                                                        {'`', "\\textasciigrave{}"},
                                                        {U'µ', "$\\mu$"},
                                                        {U'×', "$\\times$"},
                                                        {U'±', "$\\pm$"},
                                                        {U'·', "$\\cdot$"},
                                                        {U'–', "--"}};
  if (const auto found = commands.find(code); found != commands.end()) return found->second;
  const auto is_one_of = [&](std::u32string_view set) {
    return set.find(code) != std::u32string_view::npos;
  };
  const auto ascii = static_cast<char>(code);
  if (is_one_of(U"#$%&_{}")) return {'\\', ascii};
  // After a row's \\, a bracket or a star would be read as its argument. Hyphens would join.
  if (is_one_of(U"[]*-")) return {'{', ascii, '}'};
  if (code < 0x80) return {ascii};
  // pdflatex stops at a letter that its default fonts lack. They have these of Latin-1.
  if (code >= U'À' && code <= U'ÿ' && !is_one_of(U"ÐÞðþ")) {
    return {'\xC3', static_cast<char>(code - 0x40)};
  }
  return fmt::format("{{[}}U+{:04X}{{]}}", static_cast<std::uint32_t>(code));
}

std::string latex_text(std::string_view text) {
  std::string safe;
  for (const char32_t code : code_points(trim(text))) safe += latex_letter(code);
  return safe;
}

std::string latex_cell(const Cell& cell) {
  const std::string text = latex_text(cell.text);
  return cell.ink == Ink::kBold || cell.ink == Ink::kRed ? "\\textbf{" + text + "}" : text;
}

std::string latex_tabular(std::vector<Column> columns) {
  std::erase_if(columns, is_blank);
  const auto line = [&](const auto& text_of) {
    std::vector<std::string> cells;
    cells.reserve(columns.size());
    for (const Column& column : columns) cells.push_back(text_of(column));
    return join(cells, " & ") + " \\\\\n";
  };
  std::string text = "\\begin{tabular}{";
  for (const Column& column : columns) text += column.align == Align::kLeft ? 'l' : 'r';
  text += "}\n\\hline\n" + line([](const Column& column) { return latex_text(column.head); }) +
          "\\hline\n";
  for (std::size_t row = 0; row < columns.at(0).cells.size(); ++row) {
    text += line([&](const Column& column) { return latex_cell(column.cells[row]); });
  }
  return text + "\\hline\n\\end{tabular}\\par\\smallskip\n";
}

std::string latex_workload(const WorkloadEntries& workload, const std::vector<Cell>& gaps) {
  Ladder table = ladder(workload);
  // A page has little room, and a time implies a pass.
  if (std::ranges::all_of(workload, &CaseResult::timed, &Entry::result)) table.verdict = {};
  std::string text = fmt::format(
      "\\begin{{center}}\\footnotesize\\setlength{{\\tabcolsep}}{{2.5pt}}\n\\textbf{{{}}}"
      "\\par\\nopagebreak\\smallskip\n{}",
      latex_text(workload_title(*workload[0].result)), latex_tabular(table.main_columns()));
  if (!table.legend().empty()) text += latex_text(table.legend()) + "\\par\n";
  for (const Cell& note : table_notes(workload)) text += latex_cell(note) + "\\par\n";
  for (const Cell& gap : gaps) text += latex_cell(gap) + "\\par\n";
  return text + "\\end{center}\n";
}

}  // namespace

std::string latex_report(const Report& report) {
  std::string text = "% " + verdict_line(report).text + '\n';
  for (const Cell& line : series_lines(report)) text += "% " + latex_text(line.text) + '\n';
  for (const Series& series : report.series) {
    if (const std::string line = no_kernel_time_line(series.results); !line.empty())
      text += "% " + latex_text(line) + '\n';
  }
  // They go below every table, since a paper takes the tables one by one.
  const std::vector<Cell> gaps = report_gaps(report);
  for (const ProblemEntries& problem : report.problems) {
    for (const WorkloadEntries& workload : problem.workloads)
      text += '\n' + latex_workload(workload, gaps);
  }
  return text;
}

}  // namespace assay
