// Telling a file's format by how it starts.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace assay {

enum class FileKind : std::uint8_t { kText, kNpy, kNpz, kSafetensors };

// Throws InputError, with the format's name and a remedy, for one that is known and is not read.
void refuse_foreign_format(std::string_view bytes);

// The same, naming the file. What is of no other kind is left to the reader of text.
FileKind kind_of(const std::filesystem::path& path);

}  // namespace assay
