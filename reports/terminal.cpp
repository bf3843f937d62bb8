#include "reports/terminal.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/format.hpp"
#include "base/text.hpp"
#include "reports/kernel_time.hpp"
#include "reports/ladder.hpp"
#include "reports/notes.hpp"
#include "reports/solutions.hpp"
#include "reports/wording.hpp"

namespace assay {
namespace {

std::vector<CaseResult> shown_cases(const Context& context, std::span<const CaseResult> cases) {
  std::vector<CaseResult> shown;
  for (const CaseResult& result : cases) {
    if (!is_left_out(context, result)) shown.push_back(result);
  }
  return shown;
}

std::string ceilings_line(const Ceilings& ceilings) {
  return wrapped(ceilings_text(ceilings), 5, 5);
}

std::string note_lines(const std::vector<Cell>& notes, TerminalStyle style) {
  std::string text;
  for (const Cell& note : notes) text += inked(wrapped(note.text, 2, 4), note.ink, style.colour);
  return text;
}

std::string heading(const std::string& title, const std::string& legend, TerminalStyle style) {
  const std::string lines = wrapped(title);
  if (legend.empty()) return inked(lines, Ink::kBold, style.colour);
  const std::string aside = printable("(" + legend + ")");
  if (display_width(lines) + 1 + display_width(aside) > kPageWidth) {
    return inked(lines, Ink::kBold, style.colour) +
           inked(wrapped(aside, 2), Ink::kDim, style.colour);
  }
  return fmt::format("{}  {}\n", inked(trim(lines), Ink::kBold, style.colour),
                     inked(aside, Ink::kDim, style.colour));
}

std::vector<std::vector<CaseResult>> group_by_variant(std::span<const CaseResult> cases) {
  std::vector<std::vector<CaseResult>> groups;
  std::map<std::string, std::size_t> group_of;
  for (const CaseResult& result : cases) {
    const auto [entry, is_new] =
        group_of.try_emplace(result.problem + "/" + result.variant, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(result);
  }
  return groups;
}

Cell largest_bound_cell(std::span<const CaseResult> cases) {
  std::optional<double> largest;
  for (const CaseResult& result : cases) {
    if (result.compared) largest = std::max(largest.value_or(0), result.verdict.bound_used);
  }
  return largest ? bound_cell(*largest) : Cell{};
}

std::vector<Column> validation_columns(std::span<const CaseResult> cases) {
  std::vector<Column> columns{{"  variant", Align::kLeft}, {"class", Align::kLeft}};
  for (const Status status : kStatuses) columns.push_back({std::string(status_name(status))});
  columns.push_back({"most of the bound used"});
  for (const auto& group : group_by_variant(cases)) {
    std::vector<Cell> row{{"  " + group[0].variant}, {group[0].accuracy}};
    for (const Status status : kStatuses) {
      const std::int64_t count = count_of(group, status);
      row.push_back({count > 0 ? std::to_string(count) : "", status_ink(status)});
    }
    row.push_back(largest_bound_cell(group));
    add_row(columns, std::move(row));
  }
  return columns;
}

std::vector<CaseResult> failures_among(std::span<const CaseResult> cases) {
  std::vector<CaseResult> failures;
  for (const CaseResult& result : cases) {
    if (is_failure(result.verdict.status)) failures.push_back(result);
  }
  return failures;
}

// One mistake fails many workloads alike, so only the first of each verdict gives its reason.
std::string failures_of_variant(std::span<const CaseResult> cases) {
  constexpr std::size_t kMostNamed = 8;
  std::string text;
  for (const Status status : kStatuses) {
    const std::int64_t count = count_of(cases, status);
    if (!is_failure(status) || count == 0) continue;
    const CaseResult* first = nullptr;
    std::vector<std::string> others;
    for (const CaseResult& result : cases) {
      if (result.verdict.status != status) continue;
      if (first == nullptr) {
        first = &result;
      } else if (others.size() < kMostNamed) {
        others.push_back(workload_name(result));
      }
    }
    const std::int64_t unnamed = count - 1 - std::ssize(others);
    if (unnamed > 0) others.push_back(fmt::format("and {} more", unnamed));
    text += wrapped(fmt::format("{} ({}) on {} of {}", status_name(status), first->variant, count,
                                counted(std::ssize(cases), "workload")),
                    2, 4);
    text += wrapped(first->id + ": " + first->verdict.reason, 4, 6);
    if (!first->saved_to.empty()) text += wrapped(saved_text(*first), 4, 6);
    if (!others.empty()) text += wrapped("also on " + join(others, "; "), 4, 6);
  }
  return text;
}

std::string failed_variants(std::span<const CaseResult> cases, TerminalStyle style) {
  std::string text;
  for (const auto& group : group_by_variant(failures_among(cases))) {
    text += wrapped(fmt::format("failed: {}/{} on {}", group[0].problem, group[0].variant,
                                counted(std::ssize(group), "workload")));
  }
  return inked(text, Ink::kRed, style.colour);
}

// The tables above have the reasons, so this is only a list, and a short one.
std::string failed_ids(std::span<const CaseResult> cases, TerminalStyle style) {
  constexpr std::int64_t kMostListed = 20;
  std::string text;
  std::int64_t failures = 0;
  for (const CaseResult& result : cases) {
    if (!is_failure(result.verdict.status) || ++failures > kMostListed) continue;
    text += wrapped(fmt::format("{}: {}", status_name(result.verdict.status), result.id));
  }
  if (failures > kMostListed) text += fmt::format("and {} more\n", failures - kMostListed);
  return inked(text, Ink::kRed, style.colour);
}

std::string no_gpu_lines(const Results& results) {
  const Context& context = results.context;
  if (context.no_gpu_reason.empty()) return "";
  const std::int64_t skipped = std::ranges::count_if(
      results.cases, [&](const CaseResult& result) { return lacks_gpu(context, result); });
  const std::string lead =
      skipped > 0 ? fmt::format("Skipped {}:", counted(skipped, "GPU case")) : "Ran without a GPU:";
  const std::string line = lead + " " + context.no_gpu_reason;
  // A line of its own keeps a long reason in one piece, for those who search a log for it.
  return wrapped(display_width(line) <= kPageWidth ? line : lead + "\n" + context.no_gpu_reason);
}

std::string counts_line(const Results& results, TerminalStyle style) {
  const std::int64_t total = std::ssize(results.cases);
  const std::int64_t passed = count_of(results.cases, Status::kPass);
  const std::int64_t skipped = count_of(results.cases, Status::kSkipped);
  Ink ink = results.context.complete && passed > 0 ? Ink::kGreen : Ink::kYellow;
  if (passed + skipped < total) ink = Ink::kRed;
  const std::string line = fmt::format("{}{}\n", counts_text(results.cases),
                                       results.context.complete ? "" : "; the run is incomplete");
  return inked(line, ink, style.colour);
}

}  // namespace

TerminalStyle style_for(int descriptor) {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value == nullptr ? "" : value);
  };
  return {isatty(descriptor) != 0 && variable("NO_COLOR").empty() && variable("TERM") != "dumb"};
}

std::string terminal_header(const Context& context, TerminalStyle style) {
  const auto machine = [&](std::string_view side, const std::string& name) {
    return inked(fmt::format("{}  {}\n", side, cut_to_width(name, kPageWidth - 5)), Ink::kBold,
                 style.colour);
  };
  std::string text;
  if (context.no_gpu_reason.empty() && context.device != context.cpu) {
    text += machine("GPU", context.device) + ceilings_line(context.gpu_ceilings);
  }
  if (!context.cpu.empty()) {
    const std::string threads =
        context.cpu_threads > 0 ? ", " + counted(context.cpu_threads, "thread") : "";
    text += machine("CPU", context.cpu + threads) + ceilings_line(context.cpu_ceilings);
  }
  if (context.gpu_ceilings.copy_bytes_per_s > 0 || context.cpu_ceilings.copy_bytes_per_s > 0) {
    text += inked(
        "bound: the largest error over its bound. limit: share of the speed that memory (mem) or\n"
        "arithmetic (ops) allows. copy: the variant's own traffic over the copy ceiling. *: "
        "fastest.\n",
        Ink::kDim, style.colour);
  }
  return text.empty() ? text : text + '\n';
}

std::string terminal_table(const Context& context, std::span<const CaseResult> cases,
                           TerminalStyle style) {
  const std::vector<CaseResult> shown = shown_cases(context, cases);
  if (shown.empty()) return "";
  const std::vector<Entry> entries = entries_of(context, shown);
  Ladder table = ladder(entries);
  table.variant.head.insert(0, "  ");
  for (std::size_t i = 0; i < entries.size(); ++i) {
    table.variant.cells[i].text.insert(0, entries[i].is_best ? "* " : "  ");
  }
  return heading(workload_title(shown[0]), table.legend(), style) +
         aligned_columns(table.all_columns(), style.colour) +
         note_lines(table_notes(entries), style) + '\n';
}

std::string terminal_validation(const Context& context, std::span<const CaseResult> cases,
                                TerminalStyle style) {
  const std::vector<CaseResult> shown = shown_cases(context, cases);
  if (shown.empty()) return "";
  const std::string workloads = counted(std::ssize(workload_positions(shown)), "workload");
  std::vector<Cell> notes = table_notes(entries_of(context, shown));
  notes.resize(notes.size() - failures_among(shown).size());  // they end with one for each failure
  std::string failures;
  for (const auto& group : group_by_variant(shown)) failures += failures_of_variant(group);
  return heading(shown[0].problem, workloads, style) +
         aligned_columns(validation_columns(shown), style.colour) + note_lines(notes, style) +
         inked(failures, Ink::kRed, style.colour) + '\n';
}

std::string terminal_summary(const Results& results, TerminalStyle style, Failures listed) {
  const std::int64_t other = std::ranges::count_if(results.cases, &CaseResult::other_type);
  const std::string types =
      other == 0 ? ""
                 : fmt::format("Skipped {} of an element type that the variant does not take\n",
                               counted(other, "case"));
  const auto list = listed == Failures::kByCase ? failed_ids : failed_variants;
  std::string solutions;
  for (const std::string& line : solution_lines(results)) solutions += line + "\n";
  return list(results.cases, style) + types + no_gpu_lines(results) +
         wrapped(no_kernel_time_line(results)) + solutions + counts_line(results, style);
}

}  // namespace assay
