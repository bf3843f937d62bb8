// From a table's bytes to its lines and their words.
#include <iconv.h>

#include "formats/file_kind.hpp"
#include "formats/table_parts.hpp"

namespace assay::table {
namespace {

std::string from_utf16(std::string& bytes) {
  std::string text(bytes.size() / 2 * 3, '\0');
  auto [from, unread] = std::pair(bytes.data(), bytes.size());
  auto [to, room] = std::pair(text.data(), text.size());
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) throw MachineError("iconv lacks UTF-16");
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread > 0) throw InputError("it is truncated or damaged UTF-16, or is not text");
  return text.substr(0, text.size() - room);
}

// Gives line ends, no-break spaces, the minus sign and the apostrophe their ASCII forms.
void normalise(std::string& text) {
  static constexpr std::pair<std::string_view, char> kForms[] = {
      {"\r\r\n", '\n'}, {"\r\n", '\n'},  {"\r", '\n'},    {"\uFEFF", 0},   {"\x1A", 0},
      {"\f", ' '},      {"\u00A0", ' '}, {"\u202F", ' '}, {"\u2212", '-'}, {"\u2019", '\''}};
  for (const auto& [from, to] : kForms) {
    for (std::size_t at = 0; (at = text.find(from, at)) != kNone; ++at) {
      text.replace(at, from.size(), from.size(), '\0');
      // A no-break space between digits groups thousands, and must not come to part two columns.
      const std::string sides{at > 0 ? text[at - 1] : ' ', text[at + from.size()]};
      text[at] = to == ' ' && is_whole_number(sides) ? '\'' : to;
    }
  }
  std::erase(text, '\0');
}

bool is_empty_line(std::string_view text) {
  if (text.find_first_not_of(" \t,;|\"") == kNone || text.starts_with("```")) return true;
  return text.find_first_not_of(" \t,;|-=+:") == kNone &&
         (text.find("---") != kNone || text.find("===") != kNone);
}

}  // namespace

std::string decode(std::string bytes) {
  refuse_foreign_format(bytes);
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) bytes = from_utf16(bytes);
  if (bytes.find('\0') != kNone)
    throw InputError("it is neither text nor a file of arrays. Save a table as UTF-8");
  normalise(bytes);
  return bytes;
}

std::string_view Lines::take(std::size_t bytes_before) {
  const std::string_view text = rest_.substr(0, rest_.find('\n'));
  rest_.remove_prefix(std::min(text.size() + 1, rest_.size()));
  ++taken_;
  if (bytes_before + text.size() <= kMaxLineBytes) return text;
  throw InputError(fmt::format("line {} is past the limit of {} bytes", taken_, kMaxLineBytes));
}

std::optional<Line> Lines::next() {
  while (!rest_.empty())
    if (const std::string_view text = take(0); !is_empty_line(text)) return Line{text, taken_};
  return std::nullopt;
}

std::optional<Line> Lines::next_uncommented() {
  std::optional<Line> line = next();
  while (line && comment_in(line->text)) line = next();
  return line;
}

std::optional<Line> Lines::extended(const Line& line) {
  if (rest_.empty()) return std::nullopt;
  return Line{{line.text.begin(), take(line.text.size() + 1).end()}, line.number};
}

std::optional<std::string_view> comment_in(std::string_view line) {
  line = trim(line);
  if (line.starts_with("\"#") && line.find('"', 1) > 2) line.remove_prefix(1);
  if (line.substr(0, 1).find_first_of("#%!") == kNone && !line.starts_with("//")) return {};
  // A spreadsheet's #N/A or ##### in the first column is a bad value, not a comment.
  const std::string_view first = line.substr(0, line.find_first_of(",;|\t\" "));
  const bool is_banner = first.find_first_not_of('#') == kNone &&
                         line.find_first_of(",;\t", first.size()) != first.size();
  if (is_missing_value(first) && !is_banner) return std::nullopt;
  return trim(line.substr(std::min(line.find_first_not_of("#%!/"), line.size())));
}

Words words_in(std::string_view text, std::string_view inner) {
  std::string spaced = lower_case(text);
  for (char& c : spaced)
    if ((c & 0x80) == 0 && std::isalnum(c) == 0 && inner.find(c) == kNone) c = ' ';
  Words words = split(spaced, ' ');
  std::erase(words, "");
  return words;
}

bool is_among(std::string_view word, std::string_view list) {
  return list.find(" " + std::string(word) + " ") != kNone;
}

Words without(Words words, std::string_view list) {
  std::erase_if(words, [&](const std::string& word) { return is_among(word, list); });
  return words;
}

}  // namespace assay::table
