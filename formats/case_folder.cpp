#include "formats/case_folder.hpp"

#include <algorithm>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "core/registry.hpp"
#include "core/workload.hpp"
#include "formats/case_file.hpp"
#include "formats/input.hpp"
#include "formats/npy.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;

// A size that only an output has, such as a number of frames, comes from that output's shape.
void take_output_sizes(const Problem& problem, const ArraySpec& spec, const Array& array,
                       const Params& stated, Params& sizes) {
  if (spec.is_late() || array.shape().size() != spec.shape.size()) return;
  for (std::size_t axis = 0; axis < spec.shape.size(); ++axis) {
    const Dim& dim = spec.shape[axis];
    if (dim.param.empty() || is_input_size(problem, dim.param) || stated.contains(dim.param)) {
      continue;
    }
    sizes.try_emplace(dim.param, array.shape()[axis] - dim.offset);
  }
}

Array with_declared_shape(const ArraySpec& spec, const Params& params, const Array& array,
                          const fs::path& path) {
  if (spec.is_late() ? array.shape().size() == 1 : array.shape() == array_shape(spec, params)) {
    return array;
  }
  // Writers without scalars save one as an array of a single element.
  if (spec.shape.empty() && array.size() == 1) {
    Array scalar(array.dtype(), {});
    std::copy_n(array.data(), array.bytes(), scalar.data());
    return scalar;
  }
  throw InputError(fmt::format(
      "{} has the shape {}, and must {}", path.string(), format_shape(array.shape()),
      spec.is_late() ? "have one axis" : "be " + format_shape(array_shape(spec, params))));
}

// The inputs, and the outputs that have an expected value beside them, as a saved failure's do.
std::vector<fs::path> arrays_of_unlisted(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code ignored;
  for (const fs::path& file : fs::directory_iterator(folder / "input", ignored))
    files.push_back(file);
  for (const fs::path& file : fs::directory_iterator(folder / "expected", ignored)) {
    for (const char* subfolder : {"output", "expected", "bound"})
      files.push_back(folder / subfolder / file.filename());
  }
  std::erase_if(files, [](const fs::path& file) { return file.extension() != ".npy"; });
  return files;
}

}  // namespace

CaseFolder read_case_folder(const fs::path& folder) {
  const CaseFile file = read_case_file(folder);
  const Problem* problem = nullptr;
  with_context((folder / "case.json").string(), [&] {
    problem = &find_problem(file.problem);
    find_accuracy(*problem, file.accuracy);
  });
  const auto path_of = [&](const ArraySpec& spec) {
    return folder / "output" / (spec.name + ".npy");
  };
  CaseFolder result{.accuracy = file.accuracy};
  Params sizes;
  for (const ArraySpec& spec : problem->arrays) {
    if (!spec.is_output()) continue;
    result.outputs[spec.name] = read_npy(path_of(spec), void_type(*problem, spec, file.params));
    take_output_sizes(*problem, spec, result.outputs[spec.name], file.params, sizes);
  }
  result.workload = load_workload(*problem, sizes, folder);
  for (auto& [name, array] : result.outputs) {
    const ArraySpec& spec = find_array(*problem, name);
    array = with_declared_shape(spec, result.workload.params, array, path_of(spec));
  }
  return result;
}

void write_case_folder(const fs::path& folder, const Workload& workload, std::string_view accuracy,
                       std::map<std::string, Arrays> more) {
  CaseFile file{workload.problem->name, workload.params, std::string(accuracy)};
  // A default that is a path would give the home folder away, and need not be stated.
  for (const Param& param : workload.problem->params) {
    const auto* text = std::get_if<std::string>(&param.default_value);
    if (text != nullptr && text->starts_with('/') &&
        file.params.at(param.name) == param.default_value)
      file.params.erase(param.name);
  }
  more["input"] = workload.inputs;
  more.try_emplace("output");
  for (const auto& [subfolder, arrays] : more) {
    make_folder(folder / subfolder);
    for (const auto& [name, array] : arrays)
      write_npy(folder / file.files.emplace_back(fmt::format("{}/{}.npy", subfolder, name)), array);
  }
  write_case_file(folder, file);
}

std::vector<fs::path> files_of_case(const fs::path& folder) {
  std::vector<fs::path> of_probe;
  if (std::error_code ignored; exists(folder / kProbeFileName, ignored))
    of_probe = {folder / kReproduceName, folder / kProbeFileName};
  std::vector<fs::path> files;
  try {
    for (const fs::path name : read_case_file(folder).files) {
      if (name.is_relative() && std::ranges::count(name, "..") == 0) files.push_back(folder / name);
    }
  } catch (const InputError&) {
    return of_probe;
  }
  if (files.empty()) files = arrays_of_unlisted(folder);
  files.insert(files.end(), of_probe.begin(), of_probe.end());
  files.push_back(folder / "case.json");
  return files;
}

}  // namespace assay
