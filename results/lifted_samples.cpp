#include "results/lifted_samples.hpp"

#include <charconv>
#include <limits>

#include "base/format.hpp"

namespace assay {
namespace {

// Reads "1,2.5]" from the front of `rest`, and drops it. For anything else it does neither.
std::vector<double> take_numbers(std::string_view& rest) {
  std::vector<double> numbers;
  const char* const end = rest.data() + rest.size();
  for (const char* next = rest.data(); next != end && *next >= '0' && *next <= '9';) {
    const auto [after, error] = std::from_chars(next, end, numbers.emplace_back());
    if (error != std::errc{} || after == end ||
        numbers.back() == std::numeric_limits<double>::max())
      break;
    next = after + 1;
    if (*after == ']') {
      rest = {next, end};
      return numbers;
    }
    if (*after != ',') break;
  }
  return {};
}

}  // namespace

LiftedSamples lift_samples(std::string_view text) {
  constexpr std::string_view kOpening = R"(,"samples_s":[)";  // no string holds a bare quote
  LiftedSamples lifted;
  for (std::size_t at = 0; (at = text.find(kOpening)) != std::string_view::npos;) {
    lifted.text += text.substr(0, at);
    text.remove_prefix(at + kOpening.size());
    std::vector<double> numbers = take_numbers(text);
    if (numbers.empty()) {
      lifted.text += kOpening;
    } else {
      lifted.text += fmt::format(",\"{}\":{}", kLiftedKey, lifted.arrays.size());
      lifted.arrays.push_back(std::move(numbers));
    }
  }
  lifted.text += text;
  return lifted;
}

}  // namespace assay
