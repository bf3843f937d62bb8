// Any --set text is refused as bad input, or gives values that read back from a case id unchanged.
#include "core/settings.hpp"

#include <cstdlib>

#include "assay/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const std::vector<assay::Param> declared{
      assay::integer_param("count", 1), assay::integer_param("shift", 0, "", -assay::kMaxInteger),
      assay::real_param("dt", 0.5), assay::choice_param("mode", {"fast", "8"})};
  std::vector<assay::Params> combinations;
  try {
    combinations = assay::sweep(declared, std::string_view(data, size));
  } catch (const assay::InputError&) {
    return 0;
  }
  if (combinations.empty() || combinations.size() > assay::kMaxSweep) std::abort();
  std::string text;
  for (const auto& [name, value] : combinations.back()) {
    text += name + "=" + assay::format_value(value) + " ";
  }
  if (assay::sweep(declared, text) != std::vector{combinations.back()}) std::abort();
  return 0;
}
