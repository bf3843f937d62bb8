// --input: a workload from the user's own data.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "assay/problem.hpp"

namespace assay {

// `path` is a folder of NAME.npy, a case folder, a .npz or .safetensors file, or, where the
// problem's input is a table, a text table or one .npy with its columns. `given` holds the
// parameters that the user set; they override a case folder's. Sizes come from the shapes, and
// inputs are converted to their declared types with a note. The result has complete parameters and
// has passed Problem::admit. Throws InputError.
Workload load_workload(const Problem& problem, const Params& given,
                       const std::filesystem::path& path);
// `columns` is as --columns takes it: "-,y,x" names a table's columns from the left.
Workload load_workload(const Problem& problem, const Params& given,
                       const std::filesystem::path& path, std::string_view columns);

// The `declared` argument of read_npy() for an array, whether or not its type is chosen yet.
std::optional<DType> void_type(const Problem& problem, const ArraySpec& spec, const Params& params);

// Sixteen hexadecimal digits that depend on the names, types, shapes and bits alone.
std::string digest_of(const Arrays& arrays);

}  // namespace assay
