// Where assay keeps what it can make again.
#pragma once

#include <filesystem>
#include <optional>

namespace assay {

// A folder in the cache that only this user can enter, since it holds their code and data. None if
// there can be no such folder, which must cost the caller only time.
std::optional<std::filesystem::path> cache_folder(const char* name);

// For a file that has been written there.
void make_private(const std::filesystem::path& file);

}  // namespace assay
