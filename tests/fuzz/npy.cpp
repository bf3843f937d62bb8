// Any bytes are refused as bad input, or give an array that survives being written and read again.
#include "formats/npy.hpp"

#include <cstdlib>
#include <sstream>

#include "assay/error.hpp"
#include "formats/npy_header.hpp"

namespace {

assay::Array array_in(const std::string& bytes) {
  std::istringstream stream(bytes);
  return assay::read_npy(stream, std::ssize(bytes), assay::DType::kBFloat16);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  assay::Array array;
  try {
    array = array_in({data, size});
  } catch (const assay::InputError&) {
    return 0;
  }
  std::string written = assay::npy_header_bytes(array.dtype(), array.shape());
  written.append(reinterpret_cast<const char*>(array.data()), array.bytes());
  if (!identical(array, array_in(written))) std::abort();
  return 0;
}
