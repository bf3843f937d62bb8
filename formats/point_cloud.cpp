#include "formats/point_cloud.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "base/format.hpp"
#include "base/text.hpp"
#include "formats/table_parts.hpp"

namespace assay::table {
namespace {

struct PointCloud {
  std::string names;  // of the columns, with spaces between them
  std::int64_t names_line = 1;
  std::string rows;  // each on the line that it has in the file
};

std::string_view word(const Row& row, std::size_t index) {
  return index < row.cells.size() ? row.cells[index].text : "";
}

std::int64_t count_at(const Row& row, std::size_t index) {
  const std::string text(word(row, index));
  if (is_whole_number(text) && text.size() <= 12) return std::stoll(text);
  throw Place{row.line, index}.error(fmt::format("'{}' is not a count", excerpt(text)));
}

// A file's lines as words, and the vertices among them.
class CloudReader {
 public:
  explicit CloudReader(std::string_view text) : lines_(text) {}

  // False after the last.
  bool next() {
    const std::optional<Line> line = lines_.next_uncommented();
    if (line) row = {line->number, cells_in(line->text, ' ')};
    return line.has_value();
  }

  // `width` of the row's cells are a vertex.
  void keep(std::size_t first, std::size_t width) {
    cloud.rows.append(row.line - std::exchange(kept_line_, row.line), '\n');
    for (std::size_t i = first; i < first + width; ++i) (cloud.rows += word(row, i)) += ' ';
  }

  // The rest of the file must be `total` lines, or faces could pass for vertices.
  PointCloud vertices(std::int64_t before, std::int64_t count, std::int64_t total,
                      bool has_extras) {
    const std::size_t width = cells_in(cloud.names, ' ').size();
    std::int64_t seen = 0;
    for (; next(); ++seen) {
      if (seen < before || seen >= before + count) continue;
      if (row.cells.size() < width || (row.cells.size() > width && !has_extras)) {
        throw Place{row.line, 0}.error(
            fmt::format("a vertex has {} values, and this line has {}", width, row.cells.size()));
      }
      keep(0, width);
    }
    if (seen == total) return std::move(cloud);
    throw InputError(fmt::format("{}: its header promises {} of data, and it has {}",
                                 seen < total ? "it is truncated" : "it is too long",
                                 counted(total, "line"), seen));
  }

  Row row;
  PointCloud cloud{"x y z"};

 private:
  Lines lines_;
  std::int64_t kept_line_ = 1;
};

PointCloud read_ply(CloudReader& file) {
  std::int64_t before = -1;
  std::int64_t count = 0;
  std::int64_t total = 0;
  file.cloud.names.clear();
  for (bool in_vertex = false; word(file.row, 0) != "end_header";) {
    if (!file.next()) throw InputError("it is a PLY file without end_header");
    if (word(file.row, 0) == "element") {
      in_vertex = word(file.row, 1) == "vertex" && before < 0;
      if (in_vertex)
        std::tie(before, count, file.cloud.names_line) =
            std::tuple(total, count_at(file.row, 2), file.row.line);
      total = std::min(total + count_at(file.row, 2), std::int64_t{1} << 60);
    } else if (word(file.row, 0) == "property" && in_vertex) {
      if (word(file.row, 1) == "list")
        throw Place{file.row.line, 1}.error("a vertex holds a list. Export the points alone");
      (file.cloud.names += word(file.row, 2)) += ' ';
    }
  }
  if (before < 0) throw InputError("it is a PLY file without a vertex element");
  return file.vertices(before, count, total, false);
}

std::optional<PointCloud> read_pcd(CloudReader& file) {
  std::map<std::string_view, Row> keys;
  while (is_among(word(file.row, 0),
                  " VERSION FIELDS SIZE TYPE COUNT WIDTH HEIGHT VIEWPOINT POINTS ")) {
    keys[word(file.row, 0)] = file.row;
    if (!file.next()) break;
  }
  if (!keys.contains("FIELDS") || keys.size() < 2) return std::nullopt;
  if (word(file.row, 0) != "DATA" || !keys.contains("POINTS"))
    throw InputError("it is a PCD file whose header lacks POINTS or DATA");
  file.cloud = {"", keys["FIELDS"].line};
  for (std::size_t i = 1; i < keys["FIELDS"].cells.size(); ++i) {
    const std::int64_t values = keys.contains("COUNT") ? count_at(keys["COUNT"], i) : 1;
    for (std::int64_t k = 0; k < values; ++k) {
      (file.cloud.names += k == 0 ? word(keys["FIELDS"], i) : "_") += ' ';
      if (file.cloud.names.size() > kMaxLineBytes)
        throw InputError("its fields are past the limit for a row");
    }
  }
  const std::int64_t points = count_at(keys["POINTS"], 1);
  return file.vertices(0, points, points, false);
}

// The counts follow the keyword on its line, even without a space, or on the next.
PointCloud read_off(CloudReader& file, std::size_t keyword_bytes) {
  if (word(file.row, 0).substr(0, keyword_bytes).find_first_of("4n") != kNone) {
    throw InputError("it is an OFF file of other than three dimensions. Export its points as CSV");
  }
  file.row.cells[0].text.remove_prefix(keyword_bytes);
  std::erase_if(file.row.cells, [](const Cell& cell) { return cell.text.empty(); });
  if (file.row.cells.empty() && !file.next()) throw InputError("it is an OFF file without counts");
  const std::int64_t count = count_at(file.row, 0);
  return file.vertices(0, count, count + count_at(file.row, 1), true);
}

// It has no mark, so a table whose rows have such labels must not pass for it.
std::optional<PointCloud> read_obj(CloudReader& file) {
  constexpr std::string_view kKeywords = " v vn vt vp f l p o g s mtllib usemtl ";
  if (!is_among(word(file.row, 0), kKeywords)) return std::nullopt;
  bool is_proven = false;
  bool is_doubtful = false;
  for (bool more = true; more; more = file.next()) {
    const std::string_view key = word(file.row, 0);
    const bool has_reals = number_in(word(file.row, 2)).value_or(Number{}).mark != 0;
    const bool is_obj = is_among(key, kKeywords) && (key[0] == 'v' || !has_reals);
    if (key == "v") file.keep(1, 3);
    if (key == "v" && file.row.cells.size() == 1)
      throw Place{file.row.line, 1}.error("the vertex is empty");
    is_proven = is_proven || (is_obj && (key == "f" || key.size() > 1));
    is_doubtful = is_doubtful || !is_obj;
  }
  if (file.cloud.rows.empty() || (is_doubtful && !is_proven)) return std::nullopt;
  return std::move(file.cloud);
}

std::optional<PointCloud> point_cloud_in(std::string_view text) {
  CloudReader file(text);
  if (!file.next()) return std::nullopt;
  const std::string_view first = word(file.row, 0);
  if (lower_case(first) == "ply" && file.row.cells.size() == 1) return read_ply(file);
  const std::size_t off = first.find("OFF");
  if (off != kNone && first.find_first_not_of("STCN4n") == off &&
      first.find_first_not_of("0123456789", off + 3) == kNone &&
      (file.row.cells.size() == 1 || is_number(file.row.cells[1]))) {
    return read_off(file, off + 3);
  }
  return first == "VERSION" || first == "FIELDS" ? read_pcd(file) : read_obj(file);
}

}  // namespace

std::optional<Head> keep_vertices(std::string& text, const TableInput& wanted) {
  std::optional<PointCloud> cloud = point_cloud_in(text);
  if (!cloud) return std::nullopt;
  text = std::move(cloud->rows);
  return Head{Lines(text), ' ', header_with({cloud->names, cloud->names_line}, ' ', wanted)};
}

}  // namespace assay::table
