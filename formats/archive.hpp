// Files that hold several arrays by name.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "formats/npy_elements.hpp"

namespace assay {

// What reads each array, given the `declared` of read_npy(). One that is not asked for is not read.
// They keep to the file that was opened, should another take its name.
using Archive = std::map<std::string, std::function<StoredArray(std::optional<DType> declared)>>;

constexpr std::int64_t kMaxSafetensorsHeaderBytes = 1 << 24;

// These and the readers that they return throw InputError with the cause alone.
Archive open_npz(const std::filesystem::path& path);
Archive open_safetensors(const std::filesystem::path& path);

}  // namespace assay
