#include "reports/terminal_text.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <initializer_list>

#include "base/format.hpp"
#include "base/text.hpp"

namespace assay {
namespace {

struct Letter {
  char32_t code = 0;
  std::size_t bytes = 1;
};

struct CodeRange {
  char32_t first;
  char32_t last;
};

bool is_among(char32_t code, std::initializer_list<CodeRange> ranges) {
  return std::ranges::any_of(ranges,
                             [&](CodeRange r) { return r.first <= code && code <= r.last; });
}

// A byte that starts no valid sequence reads as NUL, which is a control character.
Letter first_letter(std::string_view text) {
  constexpr std::array<char32_t, 5> kLeastCode{0, 0, 0x80, 0x800, 0x10000};  // by length
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
  if (bytes == 0) return {lead};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return {};
  char32_t code = lead & (0x7FU >> bytes);
  for (const char next : text.substr(1, bytes - 1)) {
    if ((next & 0xC0) != 0x80) return {};
    code = code << 6 | (next & 0x3F);
  }
  if (code < kLeastCode.at(bytes) || code > 0x10FFFF || is_among(code, {{0xD800, 0xDFFF}}))
    return {};
  return {code, bytes};
}

// XML forbids the last two.
bool is_control(char32_t code) {
  if (code >= ' ' && code <= '~') return false;
  return is_among(code,
                  {{0, 0x1F}, {0x7F, 0x9F}, {0x2028, 0x202E}, {0x2066, 0x2069}, {0xFFFE, 0xFFFF}});
}

// wcwidth() would depend on the locale, which is "C" in many containers.
int cells(char32_t code) {
  if (code < 0x300) return 1;
  if (is_among(code, {{0x300, 0x36F}, {0x200B, 0x200F}, {0xFE00, 0xFE0F}})) return 0;
  const bool wide = is_among(code, {{0x1100, 0x115F},
                                    {0x2E80, 0xA4CF},
                                    {0xAC00, 0xD7A3},
                                    {0xF900, 0xFAFF},
                                    {0xFF00, 0xFF60},
                                    {0x1F300, 0x1FAFF},
                                    {0x20000, 0x3FFFD}});
  return wide ? 2 : 1;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const Letter letter = first_letter(text);
    if (is_control(letter.code)) {
      safe += is_among(letter.code, {{'\t', '\r'}}) ? ' ' : '?';
    } else {
      safe += text.substr(0, letter.bytes);
    }
    text.remove_prefix(letter.bytes);
  }
  return safe;
}

std::u32string code_points(std::string_view text) {
  const std::string safe = printable(text);
  std::u32string codes;
  for (std::string_view rest = safe; !rest.empty();) {
    const Letter letter = first_letter(rest);
    codes += letter.code;
    rest.remove_prefix(letter.bytes);
  }
  return codes;
}

int display_width(std::string_view text) {
  int width = 0;
  while (!text.empty()) {
    const Letter letter = first_letter(text);
    width += cells(letter.code);
    text.remove_prefix(letter.bytes);
  }
  return width;
}

std::string cut_to_width(std::string_view text, int width) {
  std::string safe = printable(text);
  if (display_width(safe) <= width) return safe;
  if (width < 1) return "";
  std::size_t end = 0;
  for (int used = 0;;) {
    const Letter letter = first_letter(std::string_view(safe).substr(end));
    used += cells(letter.code);
    if (used >= width) return safe.substr(0, end) + "…";
    end += letter.bytes;
  }
}

std::string wrapped(std::string_view text, int indent, int hanging, int width) {
  std::string lines;
  for (const std::string& paragraph : split(trim(text), '\n')) {
    int used = 0;
    for (const std::string& word : split(printable(paragraph), ' ')) {
      if (word.empty()) continue;
      const int word_width = display_width(word);
      if (used > 0 && used + 1 + word_width > width) {
        lines += '\n';
        used = 0;
      }
      const int margin = lines.empty() ? indent : hanging;
      const int spaces = used == 0 ? margin : 1;
      lines += std::string(spaces, ' ') + word;
      used += spaces + word_width;
    }
    if (used > 0) lines += '\n';
  }
  return lines;
}

std::string inked(std::string_view text, Ink ink, bool colour) {
  constexpr std::array kCodes{0, 1, 2, 31, 32, 33};  // in the order of Ink
  if (!colour || ink == Ink::kPlain || text.empty()) return std::string(text);
  const bool ends_line = text.ends_with('\n');  // the next line must not begin with a code
  if (ends_line) text.remove_suffix(1);
  return fmt::format("\x1b[{}m{}\x1b[0m{}", kCodes.at(static_cast<std::size_t>(ink)), text,
                     ends_line ? "\n" : "");
}

}  // namespace assay
