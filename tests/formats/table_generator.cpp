#include "tests/formats/table_generator.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <utility>

#include "base/format.hpp"
#include "base/text.hpp"
#include "tests/formats/table_phrases.hpp"

namespace assay::testing {
namespace {

using Texts = std::vector<std::string>;

struct DraftColumn {
  std::string name;
  Texts cells;
  int wanted = -1;  // which wanted column it is, if one
  std::string unit;
};

// From UTF-8 whose characters take at most three bytes.
std::string encoded(const std::string& text, const std::string& encoding) {
  if (encoding.empty() || encoding == "marked") return (encoding.empty() ? "" : "\uFEFF") + text;
  std::vector<int> codes(encoding == "latin" ? 0 : 1, 0xFEFF);
  for (const unsigned char byte : text) {
    if (byte >= 0x80 && byte < 0xC0) {
      codes.back() = codes.back() * 64 + byte % 64;
    } else {
      codes.push_back(byte < 0x80 ? byte : byte % 32);
    }
  }
  std::string bytes;
  for (const int code : codes) {
    if (encoding == "big") bytes += static_cast<char>(code / 256);
    bytes += static_cast<char>(encoding == "latin" && code > 255 ? 0xC0 + code % 32 : code % 256);
    if (encoding == "little") bytes += static_cast<char>(code / 256);
  }
  return bytes;
}

// The steps run in order: each sees what those before it have chosen.
class TableDraft {
 public:
  explicit TableDraft(Rng rng) : rng_(rng) {}

  SavedTable saved() {
    choose_style();
    add_wanted_columns();
    add_other_columns();
    add_row_keys();
    add_units();
    if (one_in(7)) add_summary();
    if (table_.fault.empty() && one_in(12)) damage_a_cell();
    Texts list;
    for (const DraftColumn& c : columns_)
      list.push_back(c.wanted < 0 ? "-" : table_.wanted.columns[c.wanted]);
    table_.list = join(list, ",");
    Texts lines = head_lines();
    add_row_lines(lines);
    const std::string end = pick("\n~\n~\r\n~\r\n~\r");
    table_.bytes =
        encoded(join(lines, end) + (one_in(4) ? "" : end), pick("~~~~marked~little~big~latin"));
    return table_;
  }

 private:
  std::size_t below(std::size_t count) { return rng_.next() % count; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  std::string pick(std::string_view choices) {
    const Texts all = split(choices, '~');
    return all[below(all.size())];
  }
  bool names_are(std::string_view kinds) const {
    return kinds.find(naming_) != std::string_view::npos;
  }

  void choose_style() {
    table_.wanted = std::vector{xy(), spheres(), particles()}[below(3)];
    width_ = table_.wanted.columns.size() - below(table_.wanted.optional_columns + 1);
    rows_ = one_in(10) ? 20 + below(40) : 1 + below(9);
    naming_ = pick("own~own~own~own~own~foreign~foreign~none~none~none~pandas~R");
    is_commented_ = names_are("own foreign") && one_in(3);
    separator_ = pick(",~,~, ~;~;~\t~\t~ ~   ~|");
    has_spaces_ = separator_[0] == ' ';
    row_end_ = !has_spaces_ && one_in(12) ? separator_ : "";
    quoting_ = pick("~~~~text~all");
    decimal_ = one_in(separator_ == ";" ? 2 : 8) ? ',' : '.';
    format_ = pick("{:.6g}~{:.6g}~{:.1f}~{:.2f}~{:.3f}~{:.6f}~{:.18e}~{:.7E}~{:+.4f}~{:.0f}");
    scale_ = std::pow(10, static_cast<double>(below(6)) + (format_ == "{:.0f}" ? 1 : -1));
    scale_ = std::max(scale_, format_.ends_with("f}") ? 10.0 : 0.0);
    if (format_.ends_with("f}") && one_in(4))
      grouping_ = pick(decimal_ == '.' ? ",~,~'" : ".~.~ ~\u00A0");
    if ((has_spaces_ && grouping_ == " ") ||
        (format_ == "{:.0f}" && grouping_ != (separator_ == ";" ? "." : ",")))
      grouping_.clear();
    table_.is_named = naming_ == "own";
    table_.is_open = naming_ == "foreign";
  }

  std::string spelled(double value) const {
    std::string text = fmt::format(fmt::runtime(format_), value);
    const std::size_t first = text.find_first_of("0123456789");
    std::size_t at = std::min(text.find_first_not_of("0123456789", first), text.size());
    if (text[at] == '.') text[at] = decimal_;
    for (; at > first + 3; at -= 3) text.insert(at - 3, grouping_);
    return format_ == "{:.7E}" && has_spaces_ ? with_replaced(text, "E", "D") : text;
  }

  void add_wanted_columns() {
    const double offset = one_in(2) ? 0 : 3;
    is_grid_ = one_in(8);
    for (std::size_t i = 0; i < rows_ * width_; ++i) {
      const double value =
          is_grid_ ? static_cast<double>(below(5)) * scale_ / 2 : (rng_.normal() + offset) * scale_;
      table_.numbers.push_back(std::stod(fmt::format(fmt::runtime(format_), value)));
    }
    const Texts foreign = split(pick(foreign_names(width_)), ',');
    const std::string form = pick("@~@~@~@~@~@~pos_@~Position @~@_coord");
    const bool is_upper = one_in(3);
    for (std::size_t i = 0; i < width_; ++i) {
      std::string name = table_.wanted.columns[i];
      if (name == "r") name = pick("r~radius~Radius");
      if (is_upper) name[0] = static_cast<char>(std::toupper(name[0]));
      if (i < 3 && (!has_spaces_ || form.find(' ') == std::string::npos))
        name = with_replaced(form, "@", name);
      columns_.push_back({naming_ == "foreign" ? foreign[i] : name, {}, static_cast<int>(i)});
      for (std::size_t row = 0; row < rows_; ++row)
        columns_.back().cells.push_back(spelled(table_.numbers[row * width_ + i]));
    }
    if (!names_are("own foreign") || one_in(2)) return;
    for (std::size_t i = 1; i < width_; ++i) std::swap(columns_[i], columns_[below(i + 1)]);
  }

  void insert(std::size_t at, const std::string& name,
              const std::function<std::string(double)>& make) {
    DraftColumn column{name};
    for (std::size_t row = 0; row < rows_; ++row)
      column.cells.push_back(make(static_cast<double>(row)));
    columns_.insert(columns_.begin() + static_cast<int>(at), column);
  }

  void add_other_columns() {
    const bool has_names = names_are("own foreign");
    const auto real = [&](double) { return spelled(rng_.normal() * scale_); };
    const bool is_full = width_ == table_.wanted.columns.size();
    if ((has_names || is_full) && one_in(5)) {
      insert(has_names ? below(width_ + 1) : width_, pick("weight~intensity~T~x_err~vel_y~Güte"),
             real);
    } else if (!is_full && one_in(4)) {
      for (const std::string& name : split(pick("r,g,b~R,G,B~nx,ny,nz"), ','))
        insert(columns_.size(), name, [&](double) { return std::to_string(below(256)); });
      table_.is_open |= !has_names;
    }
    if (one_in(8))
      insert(columns_.size(), "remark", [&](double) {
        return pick(has_spaces_ ? "ok~poor" : "ok~~see p. 3~a, b~say \"hi\"");
      });
  }

  // A label, row names, or a number that tells the rows apart.
  void add_row_keys() {
    const bool has_names = names_are("own foreign");
    const auto place = [&] { return has_names && one_in(3) ? below(columns_.size() + 1) : 0; };
    if (one_in(3)) {
      label_ = place();
      const std::string kind = pick(kLabelKinds);
      insert(label_, pick("name~label~site~Station"), [&](double row) {
        return with_replaced(pick(with_replaced(kind, ",", "~")), "@", fmt::format("{}", row + 1));
      });
    } else if (naming_ == "R" || (naming_ == "pandas" ? !one_in(3) : has_names && one_in(5))) {
      label_ = 0;
      has_row_names_ = true;
      insert(0, "", [&](double row) { return fmt::format("{}", row + (naming_ == "R" ? 1 : 0)); });
    } else if ((has_names || rows_ > 2) && one_in(4)) {
      add_key_number(place());
      table_.is_open |= !has_names;
    }
  }

  void add_key_number(std::size_t at) {
    const auto start = static_cast<double>(below(3) * below(500));
    const std::string kind = pick(format_ == "{:.0f}" || is_grid_ ? "id" : "id~time~type");
    insert(at, kind, [&](double row) {
      if (kind == "time") return with_replaced(fmt::format("{:.2f}", row / 4), ".", {&decimal_, 1});
      return fmt::format("{}", kind == "id" ? start + row : static_cast<double>(1 + below(8)));
    });
  }

  void add_units() {
    if (!names_are("own foreign") || !one_in(3)) return;
    const std::string length = pick(kLengths);
    const std::size_t odd = one_in(3) ? below(width_) : width_;
    const std::string other = pick(kLengths);
    for (DraftColumn& column : columns_) {
      if (column.wanted < 0) continue;
      const std::string& name = table_.wanted.columns[column.wanted];
      column.unit = std::cmp_equal(column.wanted, odd) ? other : length;
      if (name == "mass" || name == "charge") {
        column.unit = pick(name == "mass" ? "kg~amu~M_sun" : "C~e");
        continue;
      }
      if (column.unit != length) table_.fault = "units";
      if (name[0] == 'v') column.unit += "/s";
    }
    unit_form_ = pick(naming_ == "own" && width_ < 8 ? " [@]~ (@)~[@]~/@~_@~row~row~comment"
                                                     : " [@]~ (@)~[@]~row");
  }

  void add_summary() {
    const bool has_label = label_ < columns_.size();
    const bool is_plain = !is_grid_ && format_ != "{:.0f}" && format_ != "{:.1f}" && rows_ > 2;
    if (rows_ < 2 || (!has_label && !is_plain)) return;
    const std::string kind = has_label ? pick("sum~sum~mean~mean~other~least~most") : "sum";
    std::string label = pick(summary_labels(kind));
    if (label == "?") label = is_plain ? pick("Yhteensä~Razem~Σύνολο") : "Total";
    if (has_spaces_ && label.empty()) label = "total";
    const std::size_t at = one_in(5) ? 0 : rows_;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      DraftColumn& column = columns_[i];
      std::string cell = i == label_ ? label : "";
      if (cell.empty() && has_spaces_) cell = spelled(sum_of(column.cells));
      if (column.wanted >= 0) cell = spelled(summary_of(kind, column.wanted));
      column.cells.insert(column.cells.begin() + static_cast<int>(at), cell);
    }
    table_.fault = "summary";
  }

  double sum_of(const Texts& cells) const {
    double sum = 0;
    for (std::string cell : cells) {
      if (!grouping_.empty()) cell = with_replaced(cell, grouping_, "");
      sum += std::strtod(with_replaced(with_replaced(cell, ",", "."), "D", "E").c_str(), nullptr);
    }
    return sum;
  }

  double summary_of(const std::string& kind, std::size_t column) const {
    Numbers all;
    for (std::size_t row = 0; row < rows_; ++row)
      all.push_back(table_.numbers[row * width_ + column]);
    const double sum = std::accumulate(all.begin(), all.end(), 0.0);
    if (kind == "sum" || kind == "mean")
      return kind == "sum" ? sum : sum / static_cast<double>(rows_);
    if (kind == "other") return (std::ranges::max(all) - std::ranges::min(all)) / 3;
    return kind == "least" ? std::ranges::min(all) : std::ranges::max(all);
  }

  void damage_a_cell() {
    DraftColumn& column = columns_[below(columns_.size())];
    if (column.wanted < 0 || rows_ < 2) return;
    column.cells[below(rows_)] = pick("~oops~NA~#N/A~#DIV/0!~1.2.3~12m~-~?~(5)");
    table_.fault = "cell";
  }

  std::string line_of(Texts cells, bool is_text) const {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const bool must = cells[i].find_first_of(separator_.substr(0, 1) + '"') != std::string::npos;
      if (must || quoting_ == "all" ||
          ((quoting_ == "text" || naming_ == "R") && (is_text || i == label_)))
        cells[i] = '"' + with_replaced(cells[i], "\"", "\"\"") + '"';
    }
    return join(cells, separator_);
  }

  std::pair<Texts, Texts> names_and_units() {
    Texts names;
    Texts units;
    const std::string unit_cell = pick("[@]~(@)~@");
    const bool omits_first =
        has_row_names_ && naming_ != "pandas" && (has_spaces_ || is_commented_ || one_in(4));
    for (std::size_t i = omits_first ? 1 : 0; i < columns_.size(); ++i) {
      const DraftColumn& column = columns_[i];
      const std::size_t number = i - (has_row_names_ ? 1 : 0);
      names.push_back(column.name);
      if (names_are("pandas R") && !column.name.empty())
        names.back() = naming_ == "R" ? fmt::format("V{}", number + 1) : std::to_string(number);
      if (!column.unit.empty() && unit_form_.find('@') != std::string::npos)
        names.back() += with_replaced(unit_form_, "@", column.unit);
      units.push_back(with_replaced(unit_cell, "@", column.unit.empty() ? "-" : column.unit));
    }
    return {names, units};
  }

  Texts header_lines() {
    const auto [names, units] = names_and_units();
    const std::string mark = is_commented_ ? pick("# ~# ~#~% ~// ~! ") : "";
    const std::string parting = has_spaces_ || one_in(3) ? pick(" ~  ~, ") : separator_;
    Texts lines{is_commented_ ? mark + pick("~~~~columns: ~Fields: ") + join(names, parting)
                              : line_of(names, true) + (one_in(4) ? "" : row_end_)};
    if (is_commented_ && one_in(8)) {
      const std::string form = pick("Column @: ~@: ~@. ");
      lines.clear();
      for (const std::string& name : names)
        lines.push_back(fmt::format(
            "{}{}{}", mark, with_replaced(form, "@", std::to_string(lines.size() + 1)), name));
    }
    if (unit_form_ == "row")
      lines.push_back(is_commented_ ? mark + join(units, parting) : line_of(units, true));
    if (unit_form_ == "comment") lines.push_back("# units: " + join(units, parting));
    return lines;
  }

  Texts head_lines() {
    Texts lines;
    for (std::size_t i = one_in(2) ? 1 + below(2) : 0; i > 0; --i) {
      lines.push_back(pick("# ~# ~% ~~") + pick(kTitles));
      if (one_in(4)) lines.push_back(pick("~~-----"));
    }
    if (one_in(10)) lines.push_back(std::to_string(rows_));
    if (naming_ == "none") return lines;
    for (const std::string& line : header_lines()) lines.push_back(line);
    if (one_in(12)) lines.push_back("# " + pick(kTitles));
    return lines;
  }

  void add_row_lines(Texts& lines) {
    for (std::size_t row = 0; row < columns_[0].cells.size(); ++row) {
      Texts cells;
      for (const DraftColumn& column : columns_) cells.push_back(column.cells[row]);
      lines.push_back((separator_ == "   " ? "  " : "") + line_of(cells, false) + row_end_);
      if (one_in(40)) lines.push_back(pick("~# second batch~  "));
    }
    if (one_in(15)) lines.push_back(pick("# end~% 12 rows~-----~,,,~# Total 12 15 18"));
    if (one_in(60)) lines.push_back(pick("END~(12 rows)~Source: field notes~[5 rows x 3 columns]"));
  }

  Rng rng_;
  SavedTable table_;
  std::vector<DraftColumn> columns_;
  std::size_t rows_ = 0;
  std::size_t width_ = 0;                  // of the wanted columns
  std::size_t label_ = std::string::npos;  // the column that names the rows
  std::string naming_, separator_, quoting_, format_, grouping_, unit_form_, row_end_;
  char decimal_ = '.';
  double scale_ = 1;
  bool is_commented_ = false, has_spaces_ = false, has_row_names_ = false, is_grid_ = false;
};

}  // namespace

SavedTable saved_table(Rng rng) { return TableDraft(rng).saved(); }

}  // namespace assay::testing
