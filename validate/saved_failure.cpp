#include "validate/saved_failure.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "core/workload.hpp"
#include "device/anywhere.hpp"
#include "formats/case_folder.hpp"

namespace assay {
namespace {

// A failure larger than this is not saved.
constexpr double kMaxSavedBytes = 256e6;

double total_bytes(const Arrays& arrays) {
  double bytes = 0;
  for (const auto& [name, array] : arrays) bytes += static_cast<double>(array.bytes());
  return bytes;
}

}  // namespace

void save_failure(const std::filesystem::path& folder, AnswerKey& key, const Arrays& outputs,
                  CaseResult& result) {
  Workload workload = key.workload();
  const Expected& known = key.expected_for(result.accuracy);
  const double expected_bytes =
      std::max(footprint(*workload.problem, workload.params).expected_bytes,
               total_bytes(known.values) + total_bytes(known.bounds));
  if (total_bytes(workload.inputs) + total_bytes(outputs) + expected_bytes > kMaxSavedBytes) {
    result.warnings.push_back(fmt::format(
        "the failure was not saved: its arrays are past the limit of {}. The same command makes "
        "the same input again",
        format_bytes(kMaxSavedBytes)));
    return;
  }
  try {
    const Expected expected = key.whole_for(result.accuracy);
    workload.inputs = on_host(workload.inputs);
    write_case_folder(
        folder, workload, result.accuracy,
        {{"output", on_host(outputs)}, {"expected", expected.values}, {"bound", expected.bounds}});
    result.saved_to = folder;
  } catch (const std::runtime_error& error) {
    result.warnings.push_back(fmt::format("the failure was not saved: {}", error.what()));
  }
}

}  // namespace assay
