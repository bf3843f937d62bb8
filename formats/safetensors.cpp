// .safetensors: a length of eight bytes, a JSON header of that length, and the tensors' bytes.
#include <algorithm>
#include <memory>
#include <utility>

#include "assay/error.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "formats/archive.hpp"
#include "formats/json.hpp"

namespace assay {
namespace {

struct TensorType {
  std::string_view name;
  char kind;  // as in NpyHeader
  int bytes;
  std::optional<DType> of_void;  // which NumPy has no name for
};

constexpr TensorType kTensorTypes[] = {{"F64", 'f', 8},
                                       {"F32", 'f', 4},
                                       {"F16", 'f', 2},
                                       {"BF16", 'V', 2, DType::kBFloat16},
                                       {"F8_E4M3", 'V', 1, DType::kFloat8E4M3},
                                       {"F8_E5M2", 'V', 1, DType::kFloat8E5M2},
                                       {"F8_E8M0", 'V', 1, DType::kFloat8E8M0},
                                       {"F4", 'V', 1, DType::kFloat4E2M1x2},
                                       {"I64", 'i', 8},
                                       {"I32", 'i', 4},
                                       {"I16", 'i', 2},
                                       {"I8", 'i', 1},
                                       {"U64", 'u', 8},
                                       {"U32", 'u', 4},
                                       {"U16", 'u', 2},
                                       {"U8", 'u', 1},
                                       {"BOOL", 'b', 1}};

struct Tensor {
  std::string type;
  Shape shape;
  std::int64_t begin = 0;  // in the data
  std::int64_t end = 0;
};

bool are_sizes(const Json& list) {
  return list.is_array() && std::ranges::all_of(list, [](const Json& size) {
           return size.is_number_unsigned() &&
                  std::in_range<std::int64_t>(size.get<std::uint64_t>());
         });
}

Tensor tensor_from(const std::string& name, const Json& entry) {
  const auto has_sizes = [&](const char* key) {
    return entry.contains(key) && are_sizes(entry[key]);
  };
  if (!entry.contains("dtype") || !entry["dtype"].is_string() || !has_sizes("shape") ||
      !has_sizes("data_offsets") || entry["data_offsets"].size() != 2) {
    throw InputError(fmt::format(
        "its header is damaged: '{}' needs a dtype, a shape and two data_offsets", excerpt(name)));
  }
  const auto offsets = entry["data_offsets"].get<std::vector<std::int64_t>>();
  return {entry["dtype"].get<std::string>(), entry["shape"].get<Shape>(), offsets[0], offsets[1]};
}

// The format has the tensors fill the data, without gaps or overlaps.
void check_layout(std::vector<std::pair<std::int64_t, std::int64_t>> spans, std::int64_t present) {
  std::ranges::sort(spans);
  std::int64_t filled = 0;
  for (const auto& [begin, end] : spans) {
    if (begin != std::exchange(filled, end) || end < begin) {
      throw InputError("its header is damaged: the tensors overlap or leave a gap");
    }
  }
  if (filled == present) return;
  throw InputError(fmt::format("{}: its tensors need {} bytes of data, and it has {}",
                               filled > present ? "it is truncated" : "it is too long", filled,
                               present));
}

StoredArray read_tensor(std::istream& file, std::int64_t data_start, const Tensor& tensor,
                        std::optional<DType> declared) {
  const auto* type = std::ranges::find(kTensorTypes, tensor.type, &TensorType::name);
  if (type == std::end(kTensorTypes)) {
    throw InputError(fmt::format("its element type '{}' is not supported. Save it as float32",
                                 excerpt(tensor.type)));
  }
  if (tensor.shape.size() > kMaxNpyAxes) {
    throw InputError(fmt::format("its shape is past the limit of {} axes", kMaxNpyAxes));
  }
  Shape shape = tensor.shape;
  if (type->of_void == DType::kFloat4E2M1x2) {  // the file counts numbers, and an array pairs
    if (shape.empty() || shape.back() % 2 != 0) {
      throw InputError(fmt::format(
          "it holds F4 of the shape {}, whose rows do not fill whole bytes", format_shape(shape)));
    }
    shape.back() /= 2;
  }
  file.clear();
  file.seekg(data_start + tensor.begin);
  return read_elements(file, {.kind = type->kind, .element_bytes = type->bytes, .shape = shape},
                       tensor.end - tensor.begin, type->of_void ? type->of_void : declared);
}

}  // namespace

Archive open_safetensors(const std::filesystem::path& path) {
  const auto file = std::make_shared<std::ifstream>(open_file(path));
  const std::int64_t size = size_of(*file);
  std::uint64_t length = 0;
  file->read(reinterpret_cast<char*>(&length), sizeof length);
  if (length > kMaxSafetensorsHeaderBytes) {
    throw InputError(fmt::format("its header claims {} bytes, past the limit of {}", length,
                                 kMaxSafetensorsHeaderBytes));
  }
  const auto data_start = static_cast<std::int64_t>(sizeof length + length);
  if (data_start > size) throw InputError("it is truncated inside its header");
  std::string text(length, '\0');
  file->read(text.data(), std::ssize(text));
  const Json header = parse_json(text, "its header");
  if (!header.is_object()) throw InputError("its header is not a JSON object");

  Archive archive;
  std::vector<std::pair<std::int64_t, std::int64_t>> spans;
  for (const auto& item : header.items()) {
    if (item.key() == "__metadata__") continue;
    const Tensor tensor = tensor_from(item.key(), item.value());
    spans.emplace_back(tensor.begin, tensor.end);
    archive[item.key()] = [file, data_start, tensor](std::optional<DType> declared) {
      return read_tensor(*file, data_start, tensor, declared);
    };
  }
  check_layout(std::move(spans), size - data_start);
  return archive;
}

}  // namespace assay
