// Any bytes, as .npz or as .safetensors, are refused as bad input or give arrays that they can
// hold.
#include "formats/archive.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "assay/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const int file = memfd_create("archive", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) < 0) std::abort();
  for (const auto open : {assay::open_npz, assay::open_safetensors}) {
    try {
      for (const auto& [name, read] : open("/proc/self/fd/" + std::to_string(file))) {
        // Deflate shrinks by 1,032 at most.
        if (std::cmp_greater(read(assay::DType::kBFloat16).array.size(), 1032 * size)) std::abort();
      }
    } catch (const assay::InputError&) {
      continue;
    }
  }
  return 0;
}
