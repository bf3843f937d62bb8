#include "formats/input.hpp"

#include <algorithm>
#include <functional>

#include "assay/error.hpp"
#include "base/digest.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "core/settings.hpp"
#include "core/workload.hpp"
#include "formats/archive.hpp"
#include "formats/case_file.hpp"
#include "formats/column_list.hpp"
#include "formats/file_kind.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;

void take_sizes(const ArraySpec& spec, const Array& array, Params& params) {
  const auto refused = [&](const std::string& detail) {
    return InputError(fmt::format("{} has the shape {}, and must be ({}){}", spec.name,
                                  format_shape(array.shape()), join(declared_extents(spec), ", "),
                                  detail));
  };
  if (array.shape().size() != spec.shape.size()) throw refused("");
  for (std::size_t axis = 0; axis < spec.shape.size(); ++axis) {
    const Dim& dim = spec.shape[axis];
    const std::int64_t size = array.shape()[axis] - dim.offset;
    if (dim.param.empty()) {
      if (size != 0 && !spec.form) throw refused("");
    } else if (const Value& known = params.try_emplace(dim.param, size).first->second;
               known != Value(size)) {
      throw refused(fmt::format(" with {} = {}", dim.param, format_value(known)));
    }
  }
}

// An element type that a parameter chooses follows the file, unless the user chose.
void take_element_type(const ArraySpec& spec, const Array& array, Workload& workload) {
  if (spec.element.param.empty()) return;
  const std::string name(dtype_name(array.dtype()));
  const Param& param = find_param(workload.problem->params, spec.element.param);
  if (std::ranges::count(param.choices, name) > 0) workload.params.try_emplace(param.name, name);
}

// From arrays as they were read, to complete parameters and inputs of the declared types.
void settle(Workload& workload, bool note_conversions) {
  const Problem& problem = *workload.problem;
  for (const ArraySpec& spec : problem.arrays) {
    if (!workload.inputs.contains(spec.name)) continue;
    if (spec.form && workload.inputs.at(spec.name).shape() == Shape{0})
      continue;  // another phase's
    take_sizes(spec, workload.inputs.at(spec.name), workload.params);
    take_element_type(spec, workload.inputs.at(spec.name), workload);
  }
  workload.params = complete_params(problem, workload.params);
  for (const ArraySpec& spec : problem.arrays) {
    if (!spec.is_input()) continue;
    const DType type = array_dtype(spec, workload.params);
    if (!workload.inputs.contains(spec.name)) {
      workload.inputs[spec.name] = Array(type, array_shape(spec, workload.params));
      workload.inputs[spec.name].fill_bytes(0);
    }
    Array& array = workload.inputs.at(spec.name);
    if (const Shape shape = array_shape(spec, workload.params); array.shape() != shape) {
      throw InputError(fmt::format("{} has the shape {}, and these parameters need {}", spec.name,
                                   format_shape(array.shape()), format_shape(shape)));
    }
    if (note_conversions && array.dtype() != type) {
      workload.notes.push_back(fmt::format("converted {} from {} to {}", spec.name,
                                           dtype_name(array.dtype()), dtype_name(type)));
    }
    try {
      array = array.converted(type);
    } catch (const InputError& error) {
      throw InputError(fmt::format("in {}, {}", spec.name, error.what()));
    }
  }
  if (problem.admit) problem.admit(workload);
  if (const std::string caution = problem.caution ? problem.caution(workload) : "";
      !caution.empty()) {
    workload.notes.push_back(caution);
  }
}

Array noted(StoredArray stored, const std::string& name, Workload& workload) {
  if (stored.from_bits) {
    workload.notes.push_back(fmt::format("took the unsigned integers of {} for the bits of {}",
                                         name, dtype_name(stored.array.dtype())));
  }
  return std::move(stored.array);
}

Array read_input(const fs::path& path, const ArraySpec& spec, Workload& workload) {
  std::ifstream file = open_file(path);
  const std::optional<DType> declared = void_type(*workload.problem, spec, workload.params);
  return with_context(path, [&] {
    return noted(read_stored_npy(file, size_of(file), declared), spec.name, workload);
  });
}

// A Python problem's forward, for one, has no elements of the incoming gradient.
bool may_lack(const ArraySpec& spec, const Workload& workload) {
  return spec.optional || (spec.form && spec.form(workload.params).shape == Shape{0});
}

void read_folder(const fs::path& folder, Workload& workload) {
  for (const ArraySpec& spec : workload.problem->arrays) {
    if (!spec.is_input()) continue;
    const fs::path path = folder / (spec.name + ".npy");
    if (std::error_code ignored; !exists(symlink_status(path, ignored)) && may_lack(spec, workload))
      continue;
    workload.inputs[spec.name] = read_input(path, spec, workload);
  }
}

const ArraySpec& first_input(const Problem& problem) {
  return *std::ranges::find_if(problem.arrays, &ArraySpec::is_input);
}

void adopt_table(const Array& table, Workload& workload) {
  const TableInput& wanted = workload.problem->table;
  const std::int64_t most = std::ssize(wanted.columns);
  const Shape& shape = table.shape();
  if (shape.size() != 2 || shape[1] > most || shape[1] < most - wanted.optional_columns) {
    throw InputError(fmt::format("it has the shape {}, and must have a row of {} for each item",
                                 format_shape(shape), join(wanted.columns, ", ")));
  }
  if (wanted.adopt) {
    wanted.adopt(table.converted(DType::kFloat64), workload);
  } else {
    workload.inputs[first_input(*workload.problem).name] = table;
  }
}

void load_rows(const Array& rows, const std::vector<std::size_t>& cells, Workload& workload) {
  adopt_table(cells.empty() ? rows : picked_columns(rows, cells), workload);
  settle(workload, rows.dtype() != DType::kFloat32);
}

std::string input_files(const Problem& problem) {
  std::vector<std::string> files;
  for (const ArraySpec& spec : problem.arrays) {
    if (spec.is_input() && !spec.optional) files.push_back(spec.name + ".npy");
  }
  return join(files, " and ");
}

Params checked(const Problem& problem, Params params) {
  for (auto& [name, value] : params) value = checked_value(find_param(problem.params, name), value);
  return params;
}

void load_folder(const fs::path& path, Workload& workload) {
  const Problem& problem = *workload.problem;
  std::error_code ignored;
  if (exists(path / "case.json", ignored)) {
    const CaseFile file = read_case_file(path);
    with_context(path / "case.json", [&] {
      if (file.problem != problem.name) {
        throw InputError(
            fmt::format("it is a case of {}, not of {}", excerpt(file.problem), problem.name));
      }
      workload.params = overlaid(checked(problem, file.params), workload.params);
    });
  }
  const fs::path folder = is_directory(path / "input", ignored) ? path / "input" : path;
  read_folder(folder, workload);
  with_context(folder, [&] { settle(workload, true); });
}

// "a, b, c and 5 more"
std::string names_in(const Archive& archive) {
  constexpr std::size_t kMostListed = 10;
  std::vector<std::string> names;
  for (const auto& [name, read] : archive) {
    if (names.size() < kMostListed) names.push_back(excerpt(name));
  }
  const std::size_t more = archive.size() - names.size();
  return join(names, ", ") + (more > 0 ? fmt::format(" and {} more", more) : "");
}

// The inputs by their names, or a lone array of another name as the problem's table.
void load_archive(Archive archive, const std::vector<std::size_t>& cells, Workload& workload) {
  const Problem& problem = *workload.problem;
  const auto read = [&](const std::string& name, const ArraySpec& spec) {
    return with_context("in " + excerpt(name), [&] {
      return noted(archive.at(name)(void_type(problem, spec, workload.params)), name, workload);
    });
  };
  const auto absent = std::ranges::find_if(problem.arrays, [&](const ArraySpec& spec) {
    return spec.is_input() && !archive.contains(spec.name) && !may_lack(spec, workload);
  });
  const bool lacks_one = absent != problem.arrays.end();
  if (archive.size() == 1 && !problem.table.columns.empty() && (lacks_one || !cells.empty())) {
    load_rows(read(archive.begin()->first, first_input(problem)), cells, workload);
    return;
  }
  if (!cells.empty()) throw InputError("--columns is for one table, and this holds no lone array");
  if (lacks_one) {
    throw InputError(fmt::format("it has no array named {}. It holds {}", absent->name,
                                 archive.empty() ? "none" : names_in(archive)));
  }
  for (const ArraySpec& spec : problem.arrays) {
    if (!spec.is_input() || !archive.contains(spec.name)) continue;
    workload.inputs[spec.name] = read(spec.name, spec);
    archive.erase(spec.name);
  }
  if (!archive.empty()) {
    workload.notes.push_back(
        fmt::format("{} takes no input named {}", problem.name, names_in(archive)));
  }
  settle(workload, true);
}

void load_file(const fs::path& path, const std::vector<std::size_t>& cells, Workload& workload) {
  const Problem& problem = *workload.problem;
  const FileKind kind = kind_of(path);
  if (kind == FileKind::kNpz || kind == FileKind::kSafetensors) {
    const auto open = kind == FileKind::kNpz ? open_npz : open_safetensors;
    with_context(path, [&] { load_archive(open(path), cells, workload); });
  } else if (problem.table.columns.empty()) {
    throw InputError(
        fmt::format("{} is a file, and {} needs a folder that holds {}, or a .npz or .safetensors "
                    "file of the same",
                    path.string(), problem.name, input_files(problem)));
  } else if (kind == FileKind::kNpy) {
    const Array rows = read_input(path, first_input(problem), workload);
    with_context(path, [&] { load_rows(rows, cells, workload); });
  } else {
    std::string bytes = read_file(path, kMaxTableBytes);
    with_context(path, [&] {
      const Table table = parse_table(std::move(bytes), problem.table, cells);
      for (const std::string& note : table.notes)
        workload.notes.push_back(path.string() + ": " + note);
      adopt_table(table.values, workload);
      settle(workload, false);
    });
  }
}

}  // namespace

std::optional<DType> void_type(const Problem& problem, const ArraySpec& spec,
                               const Params& params) {
  if (spec.element.param.empty() || params.contains(spec.element.param)) {
    return array_dtype(spec, params);
  }
  const auto& choices = find_param(problem.params, spec.element.param).choices;
  const auto offers = [&](DType type) { return std::ranges::count(choices, dtype_name(type)) > 0; };
  if (offers(DType::kBFloat16)) return DType::kBFloat16;
  for (const DType type : {DType::kInt8, DType::kUInt8, DType::kBool}) {
    if (offers(type)) return type;
  }
  // Bytes do not say which small float they are.
  std::vector small{DType::kFloat8E4M3, DType::kFloat8E5M2, DType::kFloat8E8M0,
                    DType::kFloat4E2M1x2};
  std::erase_if(small, std::not_fn(offers));
  return small.size() == 1 ? std::optional(small[0]) : std::nullopt;
}

Workload load_workload(const Problem& problem, const Params& given, const fs::path& path,
                       std::string_view columns) {
  Workload workload{&problem, checked(problem, given)};
  std::error_code ignored;
  const bool is_folder = is_directory(path, ignored);
  if (!columns.empty() && (is_folder || problem.table.columns.empty())) {
    throw InputError(
        fmt::format("--columns is for a table, and {}",
                    is_folder ? path.string() + " is a folder" : problem.name + " takes none"));
  }
  if (is_folder) {
    load_folder(path, workload);
  } else {
    load_file(path, listed_cells(columns, problem.table), workload);
  }
  return workload;
}

Workload load_workload(const Problem& problem, const Params& given, const fs::path& path) {
  return load_workload(problem, given, path, "");
}

std::string digest_of(const Arrays& arrays) {
  Digest digest;
  for (const auto& [name, array] : arrays) {
    digest.add(
        fmt::format("{} {} {}", name, dtype_name(array.dtype()), format_shape(array.shape())));
    digest.add(
        {reinterpret_cast<const char*>(array.data()), static_cast<std::size_t>(array.bytes())});
  }
  return digest.hex();
}

}  // namespace assay
