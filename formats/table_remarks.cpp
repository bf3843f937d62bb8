// What the titles and comments above a table's rows say of its columns. A remark of enough words is
// a header unless something shows that it is none, so a gap in kProse costs only a refusal.
#include "formats/table_parts.hpp"

namespace assay::table {
namespace {

constexpr std::string_view kKeys = " author source title note comment date project unit units ";
constexpr std::string_view kTopics = " comment header file title results simulation conditions ";
constexpr std::string_view kLists = " columns cols fields format header variables ";
constexpr std::string_view kLayouts = " column yx zyx xyzi xyzrgb polar spherical cylindrical ";
constexpr std::string_view kQuantities =
    " x y z r t id index time position positions velocity velocities speed mass masses charge "
    "radius radii angle theta phi distance height depth east north lat latitude lon longitude ";

// Those that are named, and not given a value as in "box x=9".
Words quantities_in(Words words, const TableInput& wanted) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const bool is_one = is_among(words[i], kQuantities) || column_named(words[i], wanted) != kNone;
    if (!is_one || (i + 1 < words.size() && starts_with_digit(words[i + 1]))) words[i].clear();
  }
  std::erase(words, "");
  return words;
}

// "Points as x, y and z in metres". Another order, as in "sorted by z y x", may mean anything.
bool is_in_order(Words words, const Cells& row, const TableInput& wanted) {
  words = without(without(words, " and "), kOfPlace);
  std::erase_if(words, is_unit);
  const std::size_t width = std::ranges::count_if(row, is_number);
  const Words names = quantities_in(words, wanted);
  for (std::size_t i = 0; i < names.size(); ++i)
    if (column_named(names[i], wanted) != i) return false;
  return names.size() == width && header_in_sentence({words}, width, wanted);
}

// Whether a remark without the wanted names may hold others. `key` is what stands before a colon.
bool may_be_names(const Words& words, std::string_view key, const TableInput& wanted) {
  const std::size_t numbers = std::ranges::count_if(words, starts_with_digit);
  const std::size_t names = words.size() - numbers;
  if (names == 0 || is_among(key, kKeys)) return false;
  if (quantities_in(words, wanted).size() >= std::min<std::size_t>(words.size(), 2)) return true;
  if (has_any(words, kLayouts) || (has_any(words, " 1 ") && has_any(words, " 2 "))) return true;
  if (names > 1 && is_among(key, kLists)) return true;
  if (numbers > 0 || has_any(words, kProse) || has_any(words, kTopics)) return false;
  const std::size_t others = 2 * std::ranges::count(words, "in") + (key.empty() ? 0 : 1);
  return names >= std::max<std::size_t>(required_columns(wanted), 2) + others;
}

enum class Claim : std::uint8_t { kNothing, kPossible, kLikely, kSure };

std::pair<Claim, Header> claim_of(Line line, const Head& head, const TableInput& wanted) {
  const Cells row = first_cells(head.body, head.separator);
  const std::size_t colon = line.text.find_first_of(":=");
  const std::string key = colon == kNone ? "" : lower_case(trim(line.text.substr(0, colon)));
  if (is_among(key, kLists)) line.text = trim(line.text.substr(colon + 1));
  const std::string text = with_replaced(std::string(line.text), ": ", ":");
  const Words words = words_in(with_replaced(text + " ", ". ", "  "), "._");
  const std::optional<Header> named = named_header({text, line.number}, wanted);
  Header header = named.value_or(header_with({text, line.number}, separator_of(text), wanted));
  const std::size_t names = header.names.size();
  const bool is_named = named && !is_sentence(header, wanted);
  const bool fits = names > 1 && names >= filled_width(row) && names <= row.size();
  const bool is_title = std::ranges::count(head.titles, line.number, &Line::number) > 0;
  const bool is_parted = fits && header.separator != ' ' && (is_title || !has_any(words, kProse));
  if ((is_named ? names > row.size() : !is_parted) && is_in_order(words, row, wanted)) return {};
  // In an XYZ file, whose rows start with an element, the line below the count is free text.
  const bool is_free = head.count && is_title && !fits && row.size() == 4 && !is_number(row[0]);
  if (!is_named && !is_parted && (is_free || !may_be_names(words, key, wanted))) return {};
  if (named && !is_named) header = {.line = line.number, .in_prose = true};
  if (is_named || (is_title && fits)) return {Claim::kSure, header};
  return {is_parted || text.find_first_of("[(") != kNone ? Claim::kLikely : Claim::kPossible,
          header};
}

}  // namespace

// Words of prose may follow the names, as in "y x in metres", but not come before one.
bool is_sentence(const Header& header, const TableInput& wanted) {
  Words lead = header.separator == ' ' ? header.names : Words{};
  while (!lead.empty() && column_named(lead.back(), wanted) == kNone) lead.pop_back();
  return has_any(lead, kProse) || has_any(lead, " and at in of then against versus vs ");
}

void take_header_from(const std::vector<Line>& remarks, Head& head, const TableInput& wanted) {
  auto [best, separator] = std::pair(Claim::kPossible, ' ');
  Words items;  // of a list with a line for each name, as in "Column 1: y" and "2. x"
  for (const auto& [text, line] : remarks) {
    const Words words = without(words_in(text, "."), " column col ");
    const Words number{std::to_string(items.size() + 1)};
    const bool is_item = words.size() > 1 && words_in(words[0]) == number && items.size() < 99;
    if (is_item) items.emplace_back(text.substr(text.find(words[0]) + words[0].size() + 1));
    const std::string whole = is_item ? "columns:" + join(items, "\t") : std::string(text);
    const auto [claim, header] = claim_of({whole, line}, head, wanted);
    // A second line of the same kind, without the wanted names, may hold the units of the first.
    const bool is_alike = claim == best && header.separator == separator && separator != ' ';
    const bool is_second = is_alike || is_row_of_units(cells_in(text, header.separator));
    if (claim < best || (head.header && is_second && known_names(header, wanted) == 0)) continue;
    std::tie(best, separator, head.header) = std::tuple(claim, header.separator, header);
  }
}

}  // namespace assay::table
