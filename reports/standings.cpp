#include "reports/standings.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"

namespace assay {

void merge_standings(Standings& whole, const Standings& part) {
  for (const auto& [name, family] : part) {
    FamilyResult& merged = whole[name];
    if (family.standing > merged.standing || merged.note.empty()) merged.note = family.note;
    merged.standing = std::max(merged.standing, family.standing);
    merged.held += family.held;
    merged.refused += family.refused;
  }
}

std::vector<std::pair<std::string, std::string>> standing_notes(const Standings& standings) {
  std::vector<std::string> held;
  std::vector<std::string> assumed;
  std::vector<std::pair<std::string, std::string>> notes;
  for (const std::string name : kFamilyNames) {
    if (!standings.contains(name)) continue;
    const auto& [standing, holds, refused, note] = standings.at(name);
    if (standing == Standing::kHolds) held.push_back(name);
    if (standing == Standing::kAssumes) assumed.push_back(fmt::format("{} ({})", name, note));
    if (standing == Standing::kRefuses) {
      notes.emplace_back("refuses", fmt::format("{}, on {} of {}: {}", name, refused,
                                                counted(holds + refused, "probe"), note));
    } else if (standing <= Standing::kHolds && !note.empty()) {
      notes.emplace_back("not tried",
                         fmt::format("{}{}: {}", holds > 0 ? "some " : "", name, note));
    }
  }
  if (!assumed.empty()) notes.insert(notes.begin(), {"assumes away", join(assumed, ", ")});
  if (!held.empty()) notes.insert(notes.begin(), {"holds", join(held, ", ")});
  return notes;
}

std::string lost_standing(const Standings& before, const Standings& after) {
  // A run without probes has recorded no assumption either.
  if (before.empty()) return "";
  for (const auto& [name, now] : after) {
    const FamilyResult then = before.contains(name) ? before.at(name) : FamilyResult{};
    if (now.standing == Standing::kAssumes && then.standing != Standing::kAssumes)
      return fmt::format("it has begun to assume {} away ({})", name, now.note);
    if (now.standing == Standing::kRefuses && then.standing == Standing::kHolds)
      return fmt::format("it held {}, and now refuses: {}", name, now.note);
  }
  return "";
}

}  // namespace assay
