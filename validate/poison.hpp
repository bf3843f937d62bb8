// What memory holds before a launch, where the launch must not depend on it.
//
// Any one value can be the right answer, or be lost in a maximum, so launches take these in turn.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace assay {

enum class Poison : std::uint8_t { kOnes, kHigh, kLow, kZero };

inline constexpr std::array kPoisons{Poison::kOnes, Poison::kHigh, Poison::kLow, Poison::kZero};

// The byte that, repeated, gives it. Scratch, whose type is unknown, counts as floating.
constexpr std::uint8_t poison_byte(Poison poison, bool floating, int element_bytes) {
  // In a narrow float the most extreme bytes would make NaN again.
  const bool narrow = floating && element_bytes <= 2;
  if (poison == Poison::kHigh) return narrow ? 0x7B : 0x7F;
  if (poison == Poison::kLow && !floating) return 0x80;
  if (poison == Poison::kLow) return narrow ? 0xFB : 0xFE;
  return poison == Poison::kOnes ? 0xFF : 0;
}

constexpr std::string_view poison_name(Poison poison) {
  constexpr std::array kNames{"NaN or -1", "a huge value", "a hugely negative value", "zeros"};
  return kNames.at(static_cast<std::size_t>(poison));
}

}  // namespace assay
