#include "formats/file_kind.hpp"

#include "assay/error.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

namespace assay {
namespace {

constexpr std::size_t kStartBytes = 4096;
constexpr std::string_view kZip = "PK\x03\x04";

struct Foreign {
  std::string_view start;
  std::string_view further;  // somewhere in the first kStartBytes
  std::string_view name;
  std::string_view remedy;
};

constexpr std::string_view kAsText = "Export it as ASCII PLY, or its points as CSV";
constexpr std::string_view kAsArrays = "Save its arrays with np.savez, or its rows as CSV";
constexpr std::string_view kAsTensors =
    "Load it in Python, and save its tensors with safetensors.torch.save_file or np.savez";
constexpr std::string_view kUnpack = "Unpack it";

constexpr Foreign kForeign[] = {
    {"ply", "format binary", "a binary PLY file", kAsText},
    {"", "\nDATA binary", "a binary PCD file", kAsText},
    {"", "OFF BINARY", "a binary OFF file", kAsText},
    {"# vtk DataFile", "", "a VTK file", kAsText},
    {"", "<VTKFile", "a VTK file", kAsText},
    {"solid", "facet normal", "an STL file", kAsText},
    {"LASF", "", "a LAS file", kAsText},
    {"ASTM-E57", "", "an E57 file", kAsText},
    {"glTF", "", "a glTF file", kAsText},
    {"$MeshFormat", "", "a Gmsh file", kAsText},
    {kZip, "data.pkl", "a PyTorch .pt file", kAsTensors},
    {"\x80\x02\x8A\x0A", "", "a PyTorch .pt file", kAsTensors},
    {"\x80", "\x94", "a pickle", kAsArrays},
    {"\x89HDF", "", "an HDF5 file", kAsArrays},
    {"CDF\x01", "", "a NetCDF file", kAsArrays},
    {"CDF\x02", "", "a NetCDF file", kAsArrays},
    {"MATLAB ", "MAT-file", "a MATLAB file", kAsArrays},
    {"PAR1\x15", "", "a Parquet file", kAsArrays},
    {"%%MatrixMarket", "", "a Matrix Market file", kAsArrays},
    {kZip, "", "a workbook or a zip archive", "Save it as CSV, or unzip it"},
    {"\xD0\xCF\x11\xE0", "", "a workbook", "Save it as CSV"},
    {"\x1F\x8B", "", "compressed with gzip", kUnpack},
    {"BZh", "1AY&SY", "compressed with bzip2", kUnpack},
    {"\xFD\x37zXZ", "", "compressed with xz", kUnpack},
    {"\x28\xB5\x2F\xFD", "", "compressed with zstd", kUnpack},
    {"version https://git-lfs", "", "a Git LFS pointer", "Fetch the data with `git lfs pull`"}};

bool holds(std::string_view bytes, std::string_view part) {
  return bytes.substr(0, kStartBytes).find(part) != std::string_view::npos;
}

}  // namespace

void refuse_foreign_format(std::string_view bytes) {
  for (const Foreign& format : kForeign) {
    if (bytes.starts_with(format.start) && holds(bytes, format.further)) {
      throw InputError(fmt::format("it is {}. {}", format.name, format.remedy));
    }
  }
}

FileKind kind_of(const std::filesystem::path& path) {
  std::string start(kStartBytes, '\0');
  std::ifstream file = open_file(path);
  start.resize(file.read(start.data(), std::ssize(start)).gcount());
  const std::string extension = lower_case(path.extension().string());
  if (start.starts_with("\x93NUMPY")) return FileKind::kNpy;
  if (start.starts_with(kZip) && holds(start, ".npy")) return FileKind::kNpz;
  // The top half of a length of eight bytes, and then a JSON object.
  if (start.find(std::string_view("\0\0\0\0{", 5), 4) == 4) return FileKind::kSafetensors;
  with_context(path, [&] { refuse_foreign_format(start); });
  if (extension == ".pt" || extension == ".pth" || extension == ".stl") {
    if (!holds(start, {"\0", 1})) return FileKind::kText;
    throw InputError(fmt::format("{}: it is a binary {} file. {}", path.string(), extension,
                                 extension == ".stl" ? kAsText : kAsTensors));
  }
  if (extension == ".npz") return FileKind::kNpz;
  if (extension == ".safetensors") return FileKind::kSafetensors;
  return extension == ".npy" ? FileKind::kNpy : FileKind::kText;
}

}  // namespace assay
