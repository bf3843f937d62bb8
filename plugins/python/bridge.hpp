// Calls into the Python package, once the program runs inside an interpreter.
//
// The package loads libassay through ctypes, so one build serves every Python version. A request is
// a JSON object with a "verb", and so is its answer. Memory crosses as addresses, and is never
// copied.
#pragma once

#include <cstdint>
#include <string>

#include "core/array.hpp"
#include "core/formats/json.hpp"

namespace assay::python {

// A failure in Python comes back as the exception of its kind: InputError, Unsupported,
// OutOfMemory, MachineError, Misbehaviour, or a std::runtime_error with the user's traceback.
Json call(const char* verb, Json request);
// The same without any text, since it is inside the clock.
void launch(std::int64_t handle);

// {"address", "dtype", "shape"}.
Json buffer_json(const void* data, DType type, const Shape& shape);
Json buffers_json(const Arrays& arrays);
std::byte* address_in(const Json& buffer);
// Throws InputError for a type that assay lacks.
DType dtype_in(const Json& buffer);

// These register what the package describes.
void register_problem(const Json& declared);
void register_variant(const Json& declared);

}  // namespace assay::python
