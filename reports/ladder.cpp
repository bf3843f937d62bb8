#include "reports/ladder.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "base/format.hpp"
#include "base/text.hpp"
#include "reports/kernel_time.hpp"
#include "reports/wording.hpp"

namespace assay {
namespace {

using Entries = std::span<const Entry>;

Column column(Entries rows, std::string head, const std::function<Cell(const Entry&)>& cell_of,
              Align align = Align::kRight) {
  Column made{std::move(head), align};
  for (const Entry& row : rows) made.cells.push_back(cell_of(row));
  return made;
}

Cell name_cell(const Entry& row) {
  return {row.result->variant, row.is_best ? Ink::kBold : Ink::kPlain};
}

Cell verdict_cell(const Entry& row) {
  const Status status = row.result->verdict.status;
  return {std::string(status_name(status)), status_ink(status)};
}

Cell bound_used_cell(const Entry& row) {
  return row.result->compared ? bound_cell(row.result->verdict.bound_used) : Cell{};
}

Cell time_cell(const Entry& row) {
  if (!row.result->timed()) return {};
  return {format_seconds(row.result->time_s), row.is_best ? Ink::kBold : Ink::kPlain};
}

Cell spread_cell(const Entry& row) {
  constexpr double kNoisy = 0.05;
  const auto& spread = row.figures.spread;
  if (!spread) return {};
  return {"±" + percent(*spread < 0.0005 ? 0 : *spread),
          *spread > kNoisy ? Ink::kYellow : Ink::kDim};
}

// Blank unless it tells, of some row, what the time does not.
Column kernel_time_column(Entries rows) {
  const auto differs = [](const Entry& row) {
    return is_bound_by_launches(*row.context, *row.result) ||
           kernel_time_exceeds_time(*row.context, *row.result);
  };
  if (std::ranges::none_of(rows, differs)) return {};
  return column(rows, "kernel time", [&](const Entry& row) {
    if (!row.result->timed() || !row.result->busy_s) return Cell{};
    return Cell{format_seconds(*row.result->busy_s), differs(row) ? Ink::kYellow : Ink::kPlain};
  });
}

// An eager caller waits for the longer of the two. Blank where neither Python nor that is in play.
Column host_time_column(Entries rows) {
  const auto dominates = [](const Entry& row) {
    return row.result->timed() && row.result->gated && row.result->host_s > row.result->time_s;
  };
  const auto matters = [&](const Entry& row) {
    const std::string& layout = row.result->layout;
    return dominates(row) ||
           (row.result->host_s > 0 && (layout == "python" || layout == "returned"));
  };
  if (std::ranges::none_of(rows, matters)) return {};
  return column(rows, "host time", [&](const Entry& row) {
    if (!row.result->timed() || row.result->host_s == 0) return Cell{};
    return Cell{format_seconds(row.result->host_s), dominates(row) ? Ink::kYellow : Ink::kPlain};
  });
}

Cell speedup_cell(const Entry& row) {
  const auto& speedup = row.figures.speedup;
  if (!speedup) return {};
  std::string text = rounded(speedup->ratio) + "×";
  if (const auto& interval = speedup->interval) {
    text += fmt::format(" {}–{}", rounded(interval->low), rounded(interval->high));
  }
  return {text, row.is_best ? Ink::kBold : Ink::kPlain};
}

// One column rather than two saves a head, and still has the ratios end under each other.
Column speedup_column(Entries rows) {
  Column made = column(rows, "speed-up", speedup_cell, Align::kLeft);
  std::size_t longest = 0;
  for (const Cell& cell : made.cells) {
    if (!cell.text.empty()) longest = std::max(longest, cell.text.find("×"));
  }
  for (Cell& cell : made.cells) {
    if (!cell.text.empty()) cell.text.insert(0, longest - cell.text.find("×"), ' ');
  }
  return made;
}

Cell over_first_cell(const Entry& row) {
  return {row.over_first_series ? rounded(*row.over_first_series) + "×" : ""};
}

Cell limit_cell(const Entry& row) {
  const auto& limit = row.figures.limit;
  return {limit ? limit_text(*limit) : ""};
}

Cell bandwidth_cell(const Entry& row) {
  const auto& share = row.figures.bandwidth_share;
  return {share ? percent(*share) : ""};
}

// All rows share one prefix, so that a longer number is a faster variant. The head is the unit.
Column rate_column(Entries rows, const std::string& unit) {
  const auto rate_of = [&](const Entry& row) -> std::optional<double> {
    const auto found = std::ranges::find(row.figures.rates, unit, &Rate::unit);
    return found == row.figures.rates.end() ? std::nullopt : std::optional(found->per_s);
  };
  double highest = 0;
  for (const Entry& row : rows) highest = std::max(highest, rate_of(row).value_or(0));
  double scale = 1;
  std::string prefix;
  for (const char* larger : {"k ", "M ", "G ", "T ", "P "}) {
    if (highest / scale < 1e4) break;
    scale *= 1000;
    prefix = larger;
  }
  return column(rows, prefix + unit + "/s", [&](const Entry& row) {
    const auto rate = rate_of(row);
    return Cell{rate ? rounded(*rate / scale) : ""};
  });
}

Column count_column(Entries rows, const std::string& name) {
  return column(rows, name, [&](const Entry& row) {
    const auto found = row.result->counts.find(name);
    return Cell{found == row.result->counts.end() ? "" : std::to_string(found->second)};
  });
}

Column per_count_column(Entries rows, const std::string& name) {
  const std::string singular = name.substr(0, name.size() - (name.ends_with('s') ? 1 : 0));
  return column(rows, "per " + singular, [&](const Entry& row) {
    const auto& time_s = row.figures.time_per_count_s;
    return Cell{time_s && row.result->work.per == name ? format_seconds(*time_s) : ""};
  });
}

Column phase_column(Entries rows, const std::string& name) {
  return column(rows, name, [&](const Entry& row) {
    const auto found = std::ranges::find(row.result->phases, name, &PhaseTime::name);
    if (!row.result->timed() || found == row.result->phases.end()) return Cell{};
    return Cell{format_seconds(found->time_s)};
  });
}

// The names that any row has, in order of first appearance.
struct Names {
  std::vector<std::string> units, baselines, bound_kinds, counts, per_counts, phases;
};

Names names_in(Entries rows) {
  const auto add = [](std::vector<std::string>& list, const std::string& name) {
    if (std::ranges::find(list, name) == list.end()) list.push_back(name);
  };
  Names names;
  for (const Entry& row : rows) {
    for (const Rate& rate : row.figures.rates) add(names.units, rate.unit);
    if (row.figures.speedup) add(names.baselines, row.result->baseline);
    if (!row.result->bound_kind.empty()) add(names.bound_kinds, row.result->bound_kind);
    for (const auto& count : row.result->counts) add(names.counts, count.first);
    if (row.figures.time_per_count_s) add(names.per_counts, row.result->work.per);
    for (const PhaseTime& phase : row.result->phases) add(names.phases, phase.name);
  }
  return names;
}

// What only some problems have. They stay together: beside the rest, or all below it.
std::vector<Column> extra_columns(Entries rows, const Names& names) {
  std::vector<Column> extras;
  extras.reserve(names.counts.size() + names.per_counts.size() + names.phases.size() +
                 names.units.size());
  for (const auto& name : names.counts) extras.push_back(count_column(rows, name));
  for (const auto& name : names.per_counts) extras.push_back(per_count_column(rows, name));
  for (const auto& name : names.phases) extras.push_back(phase_column(rows, name));
  for (std::size_t i = 1; i < names.units.size(); ++i) {
    extras.push_back(rate_column(rows, names.units[i]));
  }
  for (std::size_t i = 1; i < extras.size(); ++i) extras[i].with_previous = true;
  return extras;
}

}  // namespace

std::string Ladder::legend() const {
  std::vector<std::string> parts;
  if (!rate_unit.empty()) parts.push_back("rate in " + rate_unit);
  if (!baselines.empty()) parts.push_back("speed-up " + baselines);
  if (!bound_kinds.empty()) parts.push_back(bound_kinds + " bound");
  return join(parts, ", ");
}

std::vector<Column> Ladder::main_columns() const {
  return {variant,     series,    accuracy, verdict, bound,      time,  spread,
          kernel_time, host_time, rate,     speedup, over_first, limit, copy};
}

std::vector<Column> Ladder::all_columns() const {
  std::vector<Column> columns = main_columns();
  columns.insert(columns.end(), extras.begin(), extras.end());
  return columns;
}

Ladder ladder(Entries rows) {
  const Names names = names_in(rows);
  const auto series_cell = [](const Entry& row) { return Cell{row.series_label}; };
  const auto class_cell = [](const Entry& row) { return Cell{row.result->accuracy}; };
  Ladder made{.variant = column(rows, "variant", name_cell, Align::kLeft),
              .series = column(rows, "series", series_cell, Align::kLeft),
              .accuracy = column(rows, "class", class_cell, Align::kLeft),
              .verdict = column(rows, "verdict", verdict_cell, Align::kLeft),
              .bound = column(rows, "bound", bound_used_cell),
              .time = column(rows, "time", time_cell),
              .spread = column(rows, "spread", spread_cell),
              .kernel_time = kernel_time_column(rows),
              .host_time = host_time_column(rows),
              .over_first = column(rows, "over first", over_first_cell),
              .limit = column(rows, "limit", limit_cell),
              .copy = column(rows, "copy", bandwidth_cell),
              .extras = extra_columns(rows, names)};

  made.bound_kinds = join(names.bound_kinds, " or ");
  if (!names.units.empty()) {
    made.rate = rate_column(rows, names.units[0]);
    made.rate_unit = std::exchange(made.rate.head, "rate");
  }
  if (std::ranges::any_of(rows, &Entry::is_best) && !names.baselines.empty()) {
    made.speedup = speedup_column(rows);
    made.baselines = "over " + join(names.baselines, " or ");
  }

  return made;
}

Ink status_ink(Status status) {
  if (is_failure(status)) return Ink::kRed;
  return status == Status::kPass ? Ink::kGreen : Ink::kDim;
}

Cell bound_cell(double bound_used) {
  if (!(bound_used <= 1)) {
    return {bound_used < 1e4 ? rounded(bound_used) : fmt::format("{:.0e}", bound_used), Ink::kRed};
  }
  if (bound_used == 0) return {"0"};
  if (bound_used < 0.005) return {"<0.01"};
  return {fmt::format("{:.2f}", bound_used), bound_used > 0.5 ? Ink::kYellow : Ink::kPlain};
}

}  // namespace assay
