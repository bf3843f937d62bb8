// Rows that sum up other rows, and so are no items: totals, means and the like.
#include "formats/table_parts.hpp"

namespace assay::table {
namespace {

constexpr std::string_view kSummaries =
    " total totals subtotal sum mean average avg median std stdev stddev sd deviation variance "
    "count all overall summe gesamt mittelwert somme moyenne suma promedio totale Σ Итого 合计 ";
constexpr std::string_view kBesideSummaries = " grand sub standard dev weighted of column rows n ";

using Label = std::pair<std::string_view, Place>;

// Of one column, over the rows that another row may sum up.
struct Tally {
  double rows = 0, terms = 0, sum = 0, least = HUGE_VAL, most = -HUGE_VAL;

  void add(double v) {
    *this = {rows + 1, v == 0 ? terms : terms + 1, sum + v, std::min(least, v), std::max(most, v)};
  }
};

struct Match {
  bool is_sum_or_mean = true;  // in every column
  bool is_extreme = true;
  double chance = 1;  // that numbers of so many digits are sums by accident
};

Match match_of(std::span<const double> row, const std::vector<Tally>& others) {
  Match match{.chance = others[0].rows};
  for (std::size_t i = 0; i < row.size() && (match.is_sum_or_mean || match.is_extreme); ++i) {
    const auto& [rows, terms, sum, least, most] = others[i];
    const double size = std::abs(row[i]);
    double digit = 1;  // what the last is worth, down to the precision of a float
    while (digit > 1e-5 * size && std::abs(std::remainder(size, digit)) > 1e-6 * digit) digit /= 10;
    // The terms may be rounded too, and their errors add up like a random walk.
    const double slack = std::max(digit / 2, std::min(size / 50, digit * std::sqrt(rows)));
    const double miss = std::abs(row[i] - sum);
    const bool is_mean = std::abs(row[i] - sum / rows) <= std::min(slack, digit) * 1.01;
    match.is_sum_or_mean &= miss <= slack || is_mean;
    match.is_extreme &= row[i] == least || row[i] == most;
    if (miss > slack || terms < 3) continue;  // two terms add up to a third in any grid
    match.chance *= std::clamp(std::max(digit, 2 * miss) / size, 2e-3, 1.0);
  }
  return match;
}

InputError summary_error(std::string_view label, Place place) {
  const std::string cause = " seems to sum up other rows. Remove it, or start it with #";
  if (label.empty()) return place.error("this row" + cause + ". If it is data, move it");
  return place.error("the row '" + excerpt(label) + "'" + cause + ". If it is data, rename it");
}

// Max may be a person, and Total Station a place: such a label needs numbers that bear it out.
void see_label(std::string_view label, Place place, const Match& match, std::vector<Label>& plain) {
  const Words words = starts_with_digit(label) ? Words{} : words_in(label);
  const Words rest = without(words, kSummaries);
  const bool is_extreme = match.is_extreme && has_any(words, " min max minimum maximum ");
  if (rest == words ? is_extreme : match.is_sum_or_mean) throw summary_error(label, place);
  if (rest != words && std::ranges::all_of(without(rest, kBesideSummaries), starts_with_digit))
    plain.emplace_back(label, place);
}

}  // namespace

void refuse_summary_rows(const Head& head, const Columns& columns, std::span<const double> values) {
  const std::size_t width = columns.cells.size();
  std::vector<Tally> above(width);
  std::vector<Tally> below_first(width);
  for (std::size_t i = width; i < values.size(); ++i) below_first[i % width].add(values[i]);
  Lines second = head.body;
  second.next_uncommented();
  Cells neighbour = first_cells(second, head.separator);
  std::vector<Label> plain;
  Rows rows = head.rows();
  for (std::size_t at = 0; at < values.size(); at += width) {
    const auto& [line, cells] = *rows.next();
    const Match match = match_of(values.subspan(at, width), at == 0 ? below_first : above);
    for (std::size_t i = 0; i < width; ++i) above[i].add(values[at + i]);
    for (std::size_t i = 0; i < cells.size(); ++i)
      if (std::ranges::count(columns.cells, i) == 0)
        see_label(cells[i].text, {line, i}, match, plain);
    const auto kind = [](const Cell& c) { return std::pair(c.text.empty(), is_number(c)); };
    if (match.is_sum_or_mean && values.size() > width &&
        (match.chance < 5e-3 || !std::ranges::equal(cells, neighbour, {}, kind, kind)))
      throw summary_error("", {line, 0});
    neighbour = cells;
  }
  // One such label on several rows, whose numbers sum up nothing, is a class, as "average" may be.
  const auto is_other = [&](const auto& item) { return item.first != plain[0].first; };
  if (plain.size() == 1 || std::ranges::any_of(plain, is_other))
    throw summary_error(plain[0].first, plain[0].second);
}

}  // namespace assay::table
