// What tells a variant from the others of its problem.
#pragma once

#include <cstdint>
#include <string>

namespace assay {

// The side of `assay ab` that a file is loaded for.
enum class Version : std::uint8_t {
  kBoth,
  kOld,
  kNew,
  kOldProblems,  // OLD's copy of a --with file, of which only the problems count
};

struct VariantId {
  std::string name;
  std::string tuning;  // such as "BLOCK=128"
  Version version = Version::kBoth;

  // As tables and case ids have it: "mine[BLOCK=128]".
  std::string shown() const { return tuning.empty() ? name : name + "[" + tuning + "]"; }
  bool operator==(const VariantId&) const = default;
};

}  // namespace assay
