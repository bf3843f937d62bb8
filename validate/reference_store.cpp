// An entry is the length of a CBOR header, that header, the arrays' bytes, and a digest of them
// all.
#include "validate/reference_store.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "assay/error.hpp"
#include "base/cache_folder.hpp"
#include "base/digest.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "core/settings.hpp"
#include "device/memory_digest.hpp"
#include "formats/json.hpp"
#include "validate/work_json.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;

// A fifth of a slow disk's rate, so that writing an entry adds little to the run that solves it.
constexpr double kMostSolvedBytesPerS = 2e8;
constexpr double kLeastSolveS = 0.2;
constexpr std::uint64_t kMaxHeaderBytes = 1 << 20;

constexpr std::array kGroups{&Expected::values, &Expected::bounds, &Expected::evidence,
                             &Expected::or_nan};

std::string_view bytes_of(const Array& array) {
  return {reinterpret_cast<const char*>(array.data()), static_cast<std::size_t>(array.bytes())};
}

void add_array(Digest& digest, const Array& array) {
  digest.add(std::to_string(host_digest({array.data(), array.bytes()})));
}

std::string key_of(const Workload& workload, const std::string& problem_code) {
  Digest digest;
  digest.add(problem_code).add(workload.problem->name);
  for (const auto& [name, value] : workload.params) digest.add(name).add(format_value(value));
  for (const auto& [name, array] : workload.inputs) add_array(digest.add(name), array);
  return digest.hex();
}

std::string header_of(const Expected& expected) {
  Json header{{"arrays", Json::array()},
              {"capacity", Json::object()},
              {"scale", expected.scale},
              {"plain_tolerance", expected.plain_tolerance},
              {"kind", expected.kind}};
  for (const auto& [name, most] : expected.capacity) header["capacity"][name] = most;
  if (expected.work) header["work"] = work_to_json(*expected.work);
  for (std::size_t group = 0; group < kGroups.size(); ++group) {
    for (const auto& [name, array] : expected.*kGroups[group]) {
      header["arrays"].push_back({{"group", group},
                                  {"name", name},
                                  {"type", dtype_name(array.dtype())},
                                  {"shape", array.shape()}});
    }
  }
  std::string bytes;
  Json::to_cbor(header, bytes);
  return bytes;
}

// Throws for all kinds of damage.
Expected read_entry(const fs::path& path) {
  std::ifstream file = open_file(path);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  const auto take = [&file](std::uint64_t count) {
    std::string bytes(std::min(count, kMaxHeaderBytes), '\0');
    file.read(bytes.data(), std::ssize(bytes));
    return bytes;
  };
  const std::string head = take(std::stoull(take(16), nullptr, 16));
  const Json header = Json::from_cbor(head);
  Expected expected{.scale = header.at("scale"),
                    .plain_tolerance = header.at("plain_tolerance"),
                    .kind = header.at("kind")};
  for (const auto& item : header.at("capacity").items())
    expected.capacity[item.key()] = item.value();
  if (header.contains("work")) expected.work = work_from_json(header.at("work"));
  Digest digest;
  digest.add(path.filename().string()).add(head);
  for (const Json& one : header.at("arrays")) {
    const DType type = dtype_named(one.at("type").get<std::string>()).value();
    const auto shape = one.at("shape").get<Shape>();
    if (std::cmp_greater(element_count(shape), file_size(path))) throw InputError("damaged");
    Array array(type, shape);
    array.fill_bytes(0);  // all threads touch the pages
    file.read(reinterpret_cast<char*>(array.data()), array.bytes());
    add_array(digest, array);
    (expected.*kGroups.at(one.at("group")))[one.at("name")] = array;
  }
  if (take(digest.hex().size()) != digest.hex()) throw InputError("damaged");
  return expected;
}

void make_room(const fs::path& folder, double bytes_left) {
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (const auto& entry : fs::directory_iterator(folder))
    entries.emplace_back(entry.last_write_time(), entry.path());
  std::ranges::sort(entries, std::greater());
  for (const auto& [used, path] : entries) {
    bytes_left -= static_cast<double>(file_size(path));
    if (bytes_left < 0) fs::remove(path);
  }
}

}  // namespace

double store_capacity_bytes() {
  const char* text = std::getenv("ASSAY_STORE_GB");
  if (text == nullptr || *text == '\0') return 8e9;
  const Param param = real_param("ASSAY_STORE_GB", 0, "", 0);
  return 1e9 * std::get<double>(checked_value(param, parse_number(text).value_or(text)));
}

StoredReference::StoredReference(const Workload& workload, const std::string& problem_code,
                                 const fs::path& folder, double capacity_bytes)
    : path_(folder / key_of(workload, problem_code)), capacity_bytes_(capacity_bytes) {}

std::optional<Expected> StoredReference::read() const {
  try {
    Expected expected = read_entry(path_);
    std::error_code ignored;
    fs::last_write_time(path_, fs::file_time_type::clock::now(), ignored);
    return expected;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

void StoredReference::offer(const Expected& expected, double solve_s) const {
  const std::string head = header_of(expected);
  auto bytes = static_cast<double>(head.size() + 32);
  for (const auto group : kGroups) {
    for (const auto& [name, array] : expected.*group) bytes += static_cast<double>(array.bytes());
  }
  if (solve_s < std::max(kLeastSolveS, bytes / kMostSolvedBytesPerS) || bytes > capacity_bytes_)
    return;
  try {
    make_room(path_.parent_path(), capacity_bytes_ - bytes);
    // Not synced: after a crash the digest tells.
    const fs::path partial = path_.string() + "." + std::to_string(getpid());
    std::ofstream file(partial, std::ios::binary);
    make_private(partial);
    Digest digest;
    digest.add(path_.filename().string()).add(head);
    file << fmt::format("{:016x}", head.size()) << head;
    for (const auto group : kGroups) {
      for (const auto& [name, array] : expected.*group) {
        file << bytes_of(array);
        add_array(digest, array);
      }
    }
    file << digest.hex();
    file.close();
    if (file) fs::rename(partial, path_);
    fs::remove(partial);
  } catch (const std::runtime_error&) {
    return;  // a cache that cannot be written, or that another process is pruning
  }
}

}  // namespace assay
