#include "reports/compare/selection.hpp"

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "core/selector.hpp"

namespace assay {

bool Selection::takes(const CaseResult& result) {
  if (selectors_.empty()) return true;
  const std::string variant = result.problem + "/" + result.variant;
  names_.insert({result.problem, variant});
  bool taken = false;
  for (const std::string& selector : selectors_) {
    const bool matches =
        selector == result.id || selects(selector, result.problem, result.variant_id());
    if (matches) used_.insert(selector);
    taken = taken || matches;
  }
  return taken;
}

void Selection::require_all_used() const {
  for (const std::string& selector : selectors_) {
    if (used_.contains(selector)) continue;
    const std::string nearest = nearest_name(selector, {names_.begin(), names_.end()});
    throw InputError(fmt::format("'{}' matches no case in OLD or NEW{}", selector,
                                 nearest.empty() ? "" : ". Did you mean '" + nearest + "'?"));
  }
}

}  // namespace assay
