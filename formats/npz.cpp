// NumPy's .npz: a zip archive of NAME.npy.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zip.h>

#include <array>
#include <memory>
#include <streambuf>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "formats/archive.hpp"

namespace assay {
namespace {

[[noreturn]] void refuse_zip(zip_error_t* error) {
  if (zip_error_code_zip(error) == ZIP_ER_MEMORY) throw std::bad_alloc();
  throw InputError(
      fmt::format("the archive is truncated, damaged or locked ({})", zip_error_strerror(error)));
}

// One member, inflated only as far as it is read.
class ZipMember : public std::streambuf {
 public:
  ZipMember(zip_t* zip, zip_uint64_t index) : file_(zip_fopen_index(zip, index, 0), zip_fclose) {
    if (!file_) refuse_zip(zip_get_error(zip));
  }

 protected:
  int_type underflow() override {
    const zip_int64_t count = zip_fread(file_.get(), buffer_.data(), buffer_.size());
    if (count < 0) refuse_zip(zip_file_get_error(file_.get()));
    inflated_ += count;
    setg(buffer_.data(), buffer_.data(), buffer_.data() + count);
    return count == 0 ? traits_type::eof() : traits_type::to_int_type(buffer_[0]);
  }

  // Enough for tellg().
  pos_type seekoff(off_type, std::ios::seekdir, std::ios::openmode) override {
    return inflated_ - (egptr() - gptr());
  }

 private:
  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file_;
  std::array<char, 1 << 16> buffer_{};
  std::int64_t inflated_ = 0;
};

StoredArray read_member(zip_t* zip, const zip_stat_t& entry, std::uintmax_t archive_bytes,
                        std::optional<DType> declared) {
  if (entry.comp_method != ZIP_CM_STORE && entry.comp_method != ZIP_CM_DEFLATE) {
    throw InputError("it is compressed, and not by deflate. Save it with np.savez_compressed");
  }
  // Deflate spends at least two bits on a run of 258 bytes.
  const zip_uint64_t most_growth = entry.comp_method == ZIP_CM_STORE ? 1 : 1032;
  if (entry.comp_size > archive_bytes || entry.size / most_growth > entry.comp_size) {
    throw InputError(fmt::format("it claims {}, which is more than the archive can hold",
                                 format_bytes(static_cast<double>(entry.size))));
  }
  ZipMember member(zip, entry.index);
  std::istream stream(&member);
  stream.exceptions(std::ios::badbit);  // lets the member's own errors through
  StoredArray stored = read_stored_npy(stream, static_cast<std::int64_t>(entry.size), declared);
  // The checksum is compared at the end.
  if (stream.peek() != EOF) throw InputError("it is longer than the archive says");
  return stored;
}

}  // namespace

Archive open_npz(const std::filesystem::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat status {};
  int code = ZIP_ER_OPEN;
  zip_t* opened = file >= 0 && fstat(file, &status) == 0 ? zip_fdopen(file, 0, &code) : nullptr;
  if (opened == nullptr) {
    if (file >= 0) close(file);  // libzip takes it only on success
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const std::unique_ptr<zip_error_t, void (*)(zip_error_t*)> text(&error, zip_error_fini);
    refuse_zip(&error);
  }
  const std::shared_ptr<zip_t> zip(opened, zip_discard);
  Archive archive;
  for (zip_int64_t index = 0; index < zip_get_num_entries(opened, 0); ++index) {
    zip_stat_t entry;
    if (zip_stat_index(opened, index, 0, &entry) != 0) refuse_zip(zip_get_error(opened));
    const std::string name = entry.name;
    if (!name.ends_with(".npy")) continue;
    const auto read = [zip, entry, bytes = status.st_size](std::optional<DType> declared) {
      return read_member(zip.get(), entry, bytes, declared);
    };
    if (!archive.emplace(name.substr(0, name.rfind('.')), read).second) {
      throw InputError(fmt::format("it holds {} twice", excerpt(name)));
    }
  }
  return archive;
}

}  // namespace assay
