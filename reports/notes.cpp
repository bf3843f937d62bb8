#include "reports/notes.hpp"

#include <map>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "formats/case_folder.hpp"
#include "reports/kernel_time.hpp"
#include "reports/reproduce.hpp"
#include "reports/standings.hpp"
#include "results/doubts.hpp"

namespace assay {
namespace {

// Gathers equal notes, in order of first appearance.
class SharedNotes {
 public:
  void add(const std::string& kind, const std::string& text, const std::string& variant) {
    const auto [entry, is_new] = index_of_.try_emplace({kind, text}, notes_.size());
    if (is_new) notes_.push_back({kind, text});
    Note& note = notes_[entry->second];
    if (note.seen.insert(variant).second) note.variants.push_back(variant);
  }

  // A note that holds for all `variants` of the table does not list them.
  void append_to(std::vector<Cell>& lines, std::size_t variants, Ink ink) const {
    for (const Note& note : notes_) {
      const std::string scope =
          note.variants.size() == variants ? "" : " (" + join(note.variants, ", ") + ")";
      lines.push_back({fmt::format("{}{}: {}", note.kind, scope, note.text), ink});
    }
  }

 private:
  struct Note {
    std::string kind;
    std::string text;
    std::vector<std::string> variants;
    std::set<std::string> seen;
  };
  std::vector<Note> notes_;
  std::map<std::pair<std::string, std::string>, std::size_t> index_of_;
};

std::string resolution_text(const ReferenceMark& mark) {
  std::vector<std::string> parts;
  parts.reserve(mark.resolution.size());
  for (const auto& [name, share] : mark.resolution)
    parts.push_back(fmt::format("{} {:.1e}", name, share));
  return join(parts, ", ");
}

void add_flags(SharedNotes& notes, const Entry& entry, const std::string& variant) {
  const CaseResult& result = *entry.result;
  const auto add = [&](const std::string& kind, const std::string& text) {
    notes.add(kind, text, variant);
  };
  for (const std::string& warning : entry.context->warnings) {
    notes.add("warning", warning, entry.series_label.empty() ? variant : entry.series_label);
  }
  for (const std::string& warning : case_warnings(*entry.context, result)) add("warning", warning);
  if (entry.context->no_probes) add("no probes", "only the given input was checked");
  if (!result.plain_tolerance.empty()) add("plain tolerance", result.plain_tolerance);
  if (result.bound_kind == "statistical")
    add("statistical bound", "it assumes that terms are summed in no adversarial order");
  if (result.reference.on_gpu) add("reference", "solved and judged on the GPU");
  if (result.only_reference_operations)
    add("no kernel of its own", "it only calls the reference's operations");
  if (!result.timed()) return;
  if (!result.reference.resolution.empty()) add("resolution", resolution_text(result.reference));
  if (entry.figures.cached) {
    add("cached", fmt::format("{} is under twice the cache, so shares can pass 100%",
                              format_bytes(result.working_set_bytes)));
  }
  if (is_bound_by_launches(*entry.context, result))
    add("bound by launches", "for over a fifth of the time, no kernel is running");
  if (kernel_time_exceeds_time(*entry.context, result))
    add("kernel time above the time", "the traced launches ran slower than the timed ones");
  if (result.on_gpu && !result.gated) add("ungated", "the time includes the host's launch delays");
  if (result.cache_mode == "warm") add("warm cache", "it was not flushed between samples");
}

}  // namespace

std::string saved_text(const CaseResult& result) {
  if (!result.saved_probe) return "saved to " + result.saved_to;
  return "repeat: python " + for_the_shell(result.saved_to + "/" + kReproduceName);
}

std::vector<Cell> table_notes(std::span<const Entry> entries) {
  SharedNotes flags;
  SharedNotes skips;
  std::vector<std::string> variants;
  std::map<std::string, Standings> standings;
  for (const Entry& entry : entries) {
    const std::string variant = entry.in_series(entry.result->variant);
    if (!standings.contains(variant)) variants.push_back(variant);
    merge_standings(standings[variant], entry.result->probes);
    add_flags(flags, entry, variant);
    const Verdict& verdict = entry.result->verdict;
    if (verdict.status == Status::kSkipped) skips.add("skipped", verdict.reason, variant);
  }
  SharedNotes probes;
  for (const std::string& variant : variants) {
    for (const auto& [kind, text] : standing_notes(standings[variant]))
      probes.add(kind, text, variant);
  }
  std::vector<Cell> lines;
  flags.append_to(lines, variants.size(), Ink::kYellow);
  probes.append_to(lines, variants.size(), Ink::kDim);
  skips.append_to(lines, variants.size(), Ink::kDim);
  for (const Entry& entry : entries) {
    const CaseResult& result = *entry.result;
    if (!is_failure(result.verdict.status)) continue;
    lines.push_back({fmt::format("{} ({}): {}{}", status_name(result.verdict.status),
                                 entry.in_series(result.variant), result.verdict.reason,
                                 result.saved_to.empty() ? "" : "\n" + saved_text(result)),
                     Ink::kRed});
  }
  return lines;
}

}  // namespace assay
