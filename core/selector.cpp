#include "core/selector.hpp"

#include <fnmatch.h>

#include "base/text.hpp"

namespace assay {
namespace {

// A name from another program's file may itself hold '?' or '[', so it is also tried as it stands.
bool name_matches(const std::string& selector, const std::string& name) {
  const std::string stars_only =
      with_replaced(with_replaced(with_replaced(selector, "\\", "\\\\"), "[", "\\["), "?", "\\?");
  const bool names_settings = selector.find('=') != std::string::npos;
  return fnmatch(stars_only.c_str(), name.c_str(), 0) == 0 ||
         (!names_settings && fnmatch(selector.c_str(), name.c_str(), 0) == 0);
}

}  // namespace

bool selects(const std::string& selector, const std::string& problem, const VariantId& variant) {
  if (selector.find('/') == std::string::npos) return name_matches(selector, problem);
  return name_matches(selector, problem + "/" + variant.shown()) ||
         name_matches(selector, problem + "/" + variant.name);
}

}  // namespace assay
