// Reading and writing whole files, with errors that name the file and the cause.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace assay {

// Throws InputError if `path` is not a readable regular file.
std::ifstream open_file(const std::filesystem::path& path);

// Of a file that is open at its start. By now its name may be another's, as with a results file
// that a run replaces.
std::int64_t size_of(std::ifstream& file);

// Throws as open_file() does, and if the file is larger than `max_bytes`.
std::string read_file(const std::filesystem::path& path, std::int64_t max_bytes);

// Creates the folder and its parents. Throws InputError if it cannot.
void make_folder(const std::filesystem::path& path);

// A file that appears under its name only when it is whole, replacing any that was there. Dropped
// without commit(), it leaves nothing. A full disk is a MachineError, any other failure an
// InputError.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_;  // empty where the path is a device or a pipe
  int descriptor_ = -1;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace assay
