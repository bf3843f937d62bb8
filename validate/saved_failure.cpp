#include "validate/saved_failure.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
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

void save_failure(const std::filesystem::path& folder, const Workload& workload,
                  const Expected& expected, const Arrays& outputs, CaseResult& result) {
  if (total_bytes(workload.inputs) + total_bytes(outputs) + total_bytes(expected.values) +
          total_bytes(expected.bounds) >
      kMaxSavedBytes) {
    result.warnings.push_back("the failure was not saved: its arrays are past the limit of " +
                              format_bytes(kMaxSavedBytes));
    return;
  }
  try {
    write_case_folder(
        folder, workload, result.accuracy,
        {{"output", outputs}, {"expected", expected.values}, {"bound", expected.bounds}});
    result.saved_to = folder;
  } catch (const std::runtime_error& error) {
    result.warnings.push_back(fmt::format("the failure was not saved: {}", error.what()));
  }
}

}  // namespace assay
