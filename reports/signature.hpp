// Telling assay's own reports from other files.
#pragma once

#include <filesystem>

namespace assay {

// Whether the file begins as one of the formats of `assay report` does.
bool is_report(const std::filesystem::path& file);

}  // namespace assay
