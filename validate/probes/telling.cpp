#include "validate/probes/telling.hpp"

#include <algorithm>
#include <filesystem>

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "core/workload.hpp"
#include "device/anywhere.hpp"
#include "formats/case_folder.hpp"
#include "validate/probes/probe_file.hpp"

namespace assay {
namespace {

constexpr std::int64_t kMostShownElements = 16;
// A larger input is made again from its seed and its probe.
constexpr double kMostSavedBytes = 16e6;

bool is_shown(const Array& array) { return array.size() > 0 && array.size() <= kMostShownElements; }

std::string elements_text(const Array& array) {
  const Array elements = on_host(array);
  std::vector<std::string> parts(elements.size());
  for (std::int64_t i = 0; i < elements.size(); ++i)
    parts[i] = fmt::format("{:.{}g}", elements.get(i), is_floating(array.dtype()) ? 4 : 16);
  for (std::size_t axis = array.shape().size(); axis > 0; --axis) {
    const std::int64_t extent = array.shape()[axis - 1];
    std::vector<std::string> lines;
    for (auto first = parts.begin(); first != parts.end(); first += extent)
      lines.push_back("[" + join({first, first + extent}, ", ") + "]");
    parts = std::move(lines);
  }
  return parts.at(0);
}

std::string smallest_text(const Posed& posed) {
  std::vector<std::string> parts;
  for (const auto& [name, array] : posed.workload.inputs) {
    if (array.shape() == Shape{0} && posed.workload.inputs.size() > 1) continue;  // another phase's
    parts.push_back(
        is_shown(array)
            ? fmt::format("{} = {}, {}", name, elements_text(array), dtype_name(array.dtype()))
            : fmt::format("{} of shape {}, {}", name, format_shape(array.shape()),
                          dtype_name(array.dtype())));
  }
  const bool is_small =
      footprint(*posed.workload.problem, posed.workload.params).working_bytes < 1e3;
  for (const auto& [name, array] : is_small ? posed.question->answer() : Arrays()) {
    if (is_shown(array))
      parts.push_back(fmt::format("expected {} = {}", name, elements_text(array)));
  }
  return join(parts, "; ");
}

std::string assumption_text(Family family, const RegisteredVariant& variant) {
  const std::string_view word = assumption_for(family);
  return variant.is_python ? fmt::format("assumes=[\"{}\"]", word)
                           : fmt::format(".assumes = {{\"{}\"}}", word);
}

std::string way_out(const Probe& probe, const RegisteredVariant& variant) {
  if (assumption_for(probe.family).empty()) return probe.advice;
  return "If it is never given such an input, add to the variant: " +
         assumption_text(probe.family, variant);
}

std::string other_failures(const Candidate& candidate, Family first) {
  std::string text;
  for (std::size_t i = 0; i < kFamilyNames.size(); ++i) {
    const auto family = static_cast<Family>(i);
    const auto entry = candidate.result.probes.find(family_name(family));
    if (family == first || entry == candidate.result.probes.end() ||
        entry->second.standing != Standing::kFails)
      continue;
    text += fmt::format("\nIt also fails {}: {}", entry->first, entry->second.note);
    if (!assumption_for(family).empty())
      text += fmt::format(". {} excuses that", assumption_text(family, *candidate.variant));
  }
  return text;
}

void save_probe(const std::filesystem::path& folder, const Probe& probe, const Posed* posed,
                CaseResult& result) {
  try {
    make_folder(folder);
    if (posed != nullptr &&
        footprint(*posed->workload.problem, probe.params).working_bytes <= kMostSavedBytes) {
      Workload workload = posed->workload;
      workload.inputs = on_host(workload.inputs);
      write_case_folder(folder, workload, result.accuracy);
      std::error_code ignored;
      std::filesystem::remove(folder / "output", ignored);  // it is empty
    }
    write_file(folder / kProbeFileName, probe_to_json(probe, 2) + "\n");
    result.saved_to = folder;
    result.saved_probe = true;
  } catch (const std::runtime_error& error) {
    result.warnings.push_back(fmt::format("the failure was not saved: {}", error.what()));
  }
}

}  // namespace

std::string headline_of(const std::string& reason) {
  const std::vector<std::string> lines = split(reason, '\n');
  // A traceback's error is its first line that is not indented, after the heading.
  const auto error =
      std::find_if(lines.begin() + (lines.size() > 1 && lines[1].starts_with(' ') ? 1 : 0),
                   lines.end(), [](const std::string& line) { return !line.starts_with(' '); });
  return error == lines.end() ? reason : *error;
}

void tell_failure(Attempts& attempts, Candidate& candidate, const Counterexample& found) {
  const auto& [probe, finding] = found;
  const Posed* posed = nullptr;
  if (!attempts.is_own_input(probe) && probe.family != Family::kHuge)
    posed = &attempts.posed(probe, candidate.variant->side);
  if (posed != nullptr && !posed->question) posed = nullptr;
  const std::string headline = headline_of(finding.reason);
  CaseResult& result = candidate.result;
  result.probes[family_name(probe.family)].note = fmt::format("{}, where {}", headline, probe.text);
  std::string reason = result.probes[family_name(probe.family)].note + ".";
  if (probe.family != Family::kMemory) reason += " It passes on your own input.";
  if (headline != finding.reason) reason += "\n" + finding.reason;
  if (posed != nullptr) reason += "\nsmallest: " + smallest_text(*posed);
  if (const std::string advice = way_out(probe, *candidate.variant); !advice.empty())
    reason += "\n" + advice;
  result.verdict.status = finding.status;
  result.verdict.reason = reason + other_failures(candidate, probe.family);
  if (const std::string& out = attempts.examination().assignment().out; !out.empty())
    save_probe(std::filesystem::path(out) / result.nvtx_range, probe, posed, result);
}

}  // namespace assay
