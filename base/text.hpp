// Quantities and names as people read them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "assay/helpers.hpp"

namespace assay {

// Three significant digits and a decimal prefix.
std::string format_seconds(double seconds);                        // "25.1 ms", "3.10 µs"
std::string format_quantity(double value, std::string_view unit);  // "1.20 T cell-steps/s"

std::string join(const std::vector<std::string>& parts, std::string_view separator);
// Keeps empty parts.
std::vector<std::string> split(std::string_view text, char separator);
std::string_view trim(std::string_view text);
std::string with_replaced(std::string text, std::string_view mark, std::string_view value);
// Letters, digits and '_', and at least one.
bool is_plain_name(std::string_view text);
std::string lower_case(std::string_view text);  // of ASCII letters
// The start of a user's text, short and printable, to quote in a message.
std::string excerpt(std::string_view text);

// The candidate that is the fewest edits away; empty if there are none.
std::string nearest_name(std::string_view name, const std::vector<std::string>& candidates);

// A C++ symbol as it is written in source; any other name as it is.
std::string demangled(const std::string& symbol);

// One word for a POSIX shell, quoted only where it has to be.
std::string shell_quoted(std::string_view word);
// The words of a command in which each was quoted so.
std::vector<std::string> shell_words(std::string_view command);

}  // namespace assay
