#include "plugins/installation.hpp"

#include <dlfcn.h>
#include <link.h>

#include <map>
#include <span>

#include "assay/error.hpp"
#include "base/build_info.hpp"
#include "base/digest.hpp"
#include "base/files.hpp"

namespace assay {
namespace {

// It holds the linker's hash of the library, if the linker was asked for one.
std::string first_page(const std::filesystem::path& library) {
  std::string page(4096, ' ');
  open_file(library).read(page.data(), std::ssize(page));
  return page;
}

// This library's own, among them the linker's hash. Packing a wheel moves them off the first page.
std::string own_notes() {
  std::string notes;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* found) {
        std::error_code unnamed;
        if (!equivalent(installation().library, object->dlpi_name, unnamed)) return 0;
        for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
          if (segment.p_type != PT_NOTE) continue;
          // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
          const auto* start = reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr);
          static_cast<std::string*>(found)->append(start, segment.p_filesz);
        }
        return 1;
      },
      &notes);
  return notes;
}

// Bytes that change with the library's code.
std::string library_stamp(const std::filesystem::path& library, std::int64_t bytes) {
  // Reading the larger ones, such as cuFFT and PyTorch's, would hold up every run.
  constexpr std::int64_t kMaxReadBytes = 1 << 20;
  // A plug-in's copy is in no folder, and its date is this process's.
  const bool is_copy = hard_link_count(library) == 0;
  if (bytes <= kMaxReadBytes || is_copy) return read_file(library, bytes);
  // This one always has the hash, so each copy of it counts as the same, whatever its date.
  if (equivalent(library, installation().library)) return first_page(library) + own_notes();
  return fmt::format("{} {} {}", bytes, last_write_time(library).time_since_epoch().count(),
                     first_page(library));
}

}  // namespace

const Installation& installation() {
  static const Installation found = []() -> Installation {
    namespace fs = std::filesystem;
    Dl_info loaded{};
    dladdr(reinterpret_cast<void*>(&build_info), &loaded);
    const fs::path library = fs::weakly_canonical(loaded.dli_fname);
    const fs::path folder = library.parent_path();
    const fs::path built_ins = folder / "libassay_builtin.so";
    const BuildInfo& build = build_info();
    if (exists(folder / "build.ninja")) {
      return {folder / "assay",
              library,
              built_ins,
              fs::path(build.source_folder) / "include",
              fs::path(build.source_folder) / "templates",
              fs::path(build.source_folder) / "python/assay"};
    }
    return {(folder / build.installed_program).lexically_normal(),
            library,
            built_ins,
            (folder / build.installed_headers).lexically_normal(),
            (folder / build.installed_templates).lexically_normal(),
            (folder / build.installed_package).lexically_normal()};
  }();
  return found;
}

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> files;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* found) {
        static_cast<std::vector<std::string>*>(found)->emplace_back(object->dlpi_name);
        return 0;
      },
      &files);
  return files;
}

std::string digest_of_libraries(const std::vector<std::string>& files) {
  static std::map<std::string, std::string> known;
  Digest digest;
  for (const std::filesystem::path file : files) {
    std::error_code error;
    const std::uintmax_t bytes = file_size(file, error);
    if (error) continue;  // the program itself, and the kernel's
    try {
      if (!known.contains(file))
        known[file] = Digest().add(library_stamp(file, static_cast<std::int64_t>(bytes))).hex();
      digest.add(known.at(file));
    } catch (const InputError&) {
      digest.add("unreadable");  // as when its owner has removed it meanwhile
    }
  }
  return digest.hex();
}

}  // namespace assay
