// Calls into the Python package, where the host is the user's interpreter.
//
// The package loads libassay through ctypes, so one build serves every Python version. A request is
// a JSON object with a "verb", and so is its answer. Memory crosses as addresses, and is never
// copied.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "assay/array.hpp"
#include "formats/json.hpp"
#include "worker/messages.hpp"

namespace assay::python {

bool is_present();

// A failure in Python comes back as the exception of its kind: InputError, Unsupported,
// OutOfMemory, MachineError, Misbehaviour, or a std::runtime_error with the user's traceback.
Json call(const char* verb, Json request);
// The same without any text, since it is inside the clock.
void launch(std::int64_t handle);

// {"address", "dtype", "shape"}.
Json buffer_json(const void* data, DType type, const Shape& shape);
Json buffers_json(const Arrays& arrays);
std::byte* address_in(const Json& buffer);
// These share the memory, and do not keep it alive.
Array array_in(const Json& buffer);
Arrays arrays_in(const Json& buffers);
// Throws InputError for a type that assay lacks.
DType dtype_in(const Json& buffer);

// Registers what the script declares, and adds the versions of Python and its libraries to
// `details`. Returns the files of all that it and earlier scripts imported.
std::vector<std::string> load_script(const Plugin& script, const Load& load,
                                     std::map<std::string, std::string>& details);

// Has `listener` told of each file that the scripts have read, and will read, on any thread.
void follow_reads(std::function<void(const std::string& path)> listener);

// These register what the package describes.
void register_problem(const Json& declared);
void register_variant(const Json& declared);

}  // namespace assay::python
