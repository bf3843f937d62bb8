// The kinds of probe, what excuses a variant from each, and how a variant stands with one.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

// In the order in which they are tried.
enum class Family : std::uint8_t {
  kMemory,
  kValues,
  kSizes,
  kEmpty,
  kLayouts,
  kAlignment,
  kExtremes,
  kInfinities,
  kNan,
  kHuge,
};

inline constexpr std::array kFamilyNames{"memory",    "values",   "sizes",      "empty", "layouts",
                                         "alignment", "extremes", "infinities", "nan",   "huge"};
// What a variant says in order to be spared each; empty where nothing spares it.
inline constexpr std::array<std::string_view, kFamilyNames.size()> kAssumptions{
    "",        "",         "given_sizes", "nonempty", "contiguous",
    "aligned", "moderate", "finite",      "no_nan",   "int32_offsets"};

constexpr const char* family_name(Family family) {
  return kFamilyNames.at(static_cast<std::size_t>(family));
}
constexpr std::string_view assumption_for(Family family) {
  return kAssumptions.at(static_cast<std::size_t>(family));
}
// Throws InputError for a name that is none.
Family family_named(std::string_view name);

// Which of a variant's assumptions spares it the family; empty if none.
std::string_view excuse_for(Family family, const std::vector<std::string>& assumes);
// Throws InputError for a word that is no assumption.
void check_assumptions(const std::vector<std::string>& assumes);

enum class Standing : std::uint8_t { kNotTried, kHolds, kRefuses, kAssumes, kFails };

inline constexpr std::array kStandingNames{"not_tried", "holds", "refuses", "assumes", "fails"};

}  // namespace assay
