#include "run/ncu_export.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "formats/table_cells.hpp"

namespace assay {
namespace {

constexpr const char* kDuration = "gpu__time_duration.sum";  // only ever a weight
constexpr const char* kRead = "dram__bytes_read.sum";
constexpr const char* kWritten = "dram__bytes_write.sum";
constexpr const char* kMoved = "dram__bytes.sum";  // for a chip without those two
constexpr const char* kL1Sectors = "l1tex__t_sectors.sum";
constexpr const char* kL1Hits = "l1tex__t_sector_hit_rate.pct";
constexpr const char* kL2Sectors = "lts__t_sectors.sum";
constexpr const char* kL2Hits = "lts__t_sector_hit_rate.pct";
constexpr const char* kLoads = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum";
constexpr const char* kStores = "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum";
constexpr const char* kLoadSectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum";
constexpr const char* kStoreSectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum";
constexpr const char* kLocalLoads = "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum";
constexpr const char* kLocalStores = "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum";
constexpr const char* kConflicts = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum";
constexpr const char* kOccupancy = "sm__warps_active.avg.pct_of_peak_sustained_active";
constexpr const char* kRegisters = "launch__registers_per_thread";

struct Named {
  const char* key;
  const char* text;
};

constexpr Named kUnits[] = {
    {"dram__throughput.avg.pct_of_peak_sustained_elapsed", "DRAM bandwidth"},
    {"sm__issue_active.avg.pct_of_peak_sustained_elapsed", "instruction issue"},
    {"lts__throughput.avg.pct_of_peak_sustained_elapsed", "L2 throughput"},
    {"l1tex__throughput.avg.pct_of_peak_sustained_elapsed", "L1 and shared memory throughput"},
    {"sm__inst_executed_pipe_fp64.avg.pct_of_peak_sustained_elapsed", "float64 arithmetic"},
    {"sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed", "the tensor cores"}};

constexpr Named kStalls[] = {{"long_scoreboard", "global memory"},
                             {"short_scoreboard", "shared memory"},
                             {"lg_throttle", "load/store queue"},
                             {"mio_throttle", "shared queue"},
                             {"math_pipe_throttle", "math pipe"},
                             {"wait", "fixed latency"},
                             {"barrier", "barrier"},
                             {"membar", "memory fence"},
                             {"not_selected", "other warps"},
                             {"dispatch_stall", "dispatch"},
                             {"no_instruction", "instruction fetch"},
                             {"imc_miss", "constant cache"},
                             {"branch_resolving", "branch"},
                             {"drain", "final stores"}};

std::string stall_metric(const Named& stall) {
  return fmt::format("smsp__average_warps_issue_stalled_{}_per_issue_active.ratio", stall.key);
}

struct Launches {
  std::optional<double> sum(std::initializer_list<std::string_view> names) const {
    double total = 0;
    for (const KernelMetrics& kernel : kernels) {
      for (const std::string_view name : names) {
        const auto found = kernel.find(name);
        if (found == kernel.end()) return std::nullopt;
        total += found->second;
      }
    }
    return total;
  }

  // The weighted mean of a percentage, as a share.
  std::optional<double> share(std::string_view name, std::string_view weight = kDuration) const {
    double total = 0;
    double weights = 0;
    for (const KernelMetrics& kernel : kernels) {
      if (!kernel.contains(name) || !kernel.contains(weight)) continue;
      total += kernel.find(name)->second * kernel.find(weight)->second;
      weights += kernel.find(weight)->second;
    }
    return weights > 0 ? std::optional(total / weights / 100) : std::nullopt;
  }

  const std::vector<KernelMetrics>& kernels;
};

std::string limiter_of(const Launches& launches, const Counters& counters, double share,
                       const CaseResult& result) {
  constexpr double kSaturated = 0.6;
  constexpr double kWasteful = 1.25;
  constexpr double kScattered = 17;  // a warp's 16-byte accesses take 16 sectors
  const auto load = [&](const Named& unit) { return launches.share(unit.key).value_or(0); };
  // All that DRAM moves also keeps the L2 busy, so a busy DRAM is the deeper cause.
  constexpr double kBusyDram = 0.7;
  const Named& top = *std::ranges::max_element(kUnits, {}, load);
  const Named& busiest = &top == &kUnits[2] && load(kUnits[0]) >= kBusyDram ? kUnits[0] : top;
  std::string line = fmt::format("{}, at {:.0f}% of its peak", busiest.text, 100 * load(busiest));
  if (load(busiest) < kSaturated) {
    line = fmt::format("latency (top stall: {}); the busiest unit is {}", counters.top_stall, line);
    const double in_kernels_s = launches.sum({kDuration}).value_or(0) * 1e-9;
    if (share > 0 && in_kernels_s / share < result.time_s / 2) {
      line = "launches and the host: the GPU is idle for over half of the time";
    }
  }
  constexpr double kIdleDram = 0.1;
  if (load(kUnits[0]) < kIdleDram && load(busiest) < kSaturated) return line;
  const double needed = result.work.bytes * share;
  if (needed > 0 && counters.dram_bytes.value_or(0) > kWasteful * needed) {
    line += fmt::format("; it moves {:.1f} times the bytes that the problem needs",
                        counters.dram_bytes.value_or(0) / needed);
  }
  if (counters.sectors_per_request.value_or(0) > kScattered) line += "; its accesses are scattered";
  return line;
}

// A listing has a table for each GPU, under a line that names it. If none names `device`, what any
// GPU has counts.
std::set<std::string> listed_metrics(std::string_view listing, std::string_view device) {
  std::set<std::string> of_any;
  std::set<std::string> of_device;
  bool is_ours = false;
  for (const std::string& line : split(listing, '\n')) {
    const std::string name = line.substr(0, line.find(' '));
    if (name == "Device") is_ours = line.find(device) != std::string::npos;
    if (name.find("__") == std::string::npos) continue;
    of_any.insert(name);
    if (is_ours) of_device.insert(name);
  }
  return of_device.empty() ? of_any : of_device;
}

// ncu groups digits as the locale does. A comma anywhere else is a decimal one, and to drop it
// would make the number a hundred times too large.
std::optional<double> metric_value(std::string text) {
  for (auto at = text.rfind(','); at != std::string::npos; at = text.rfind(',')) {
    const std::size_t digits = std::min(text.find('.'), text.size()) - at - 1;
    if (digits == 0 || digits % 3 != 0 || text.find('.') < at) return std::nullopt;
    text.erase(at, 1);
  }
  const auto number = table::number_in(text);
  return number ? std::optional(number->value) : std::nullopt;
}

}  // namespace

std::string ncu_metrics(std::string_view listing, std::string_view device) {
  std::vector<std::string> names{kDuration,    kRead,        kWritten,      kL1Sectors,
                                 kL1Hits,      kL2Sectors,   kL2Hits,       kLoads,
                                 kStores,      kLoadSectors, kStoreSectors, kLocalLoads,
                                 kLocalStores, kConflicts,   kOccupancy,    kRegisters};
  for (const Named& unit : kUnits) names.emplace_back(unit.key);
  for (const Named& stall : kStalls) names.push_back(stall_metric(stall));

  const std::set<std::string> listed = listed_metrics(listing, device);
  // It lists names without their suffixes, and leaves out the launch's attributes.
  const auto is_absent = [&](const std::string& name) {
    return name != kRegisters && !listed.contains(name.substr(0, name.find('.')));
  };
  // Chips differ in a few metrics. If half seem absent, the listing was misread.
  if (is_absent(kDuration) || 2 * std::ranges::count_if(names, is_absent) > std::ssize(names))
    return join(names, ",");
  if (is_absent(kRead) || is_absent(kWritten)) names.emplace_back(kMoved);
  std::erase_if(names, is_absent);
  return join(names, ",");
}

std::vector<KernelMetrics> parse_ncu_export(std::string_view csv) {
  std::vector<KernelMetrics> kernels;
  table::Cells names;
  table::Cells cells;
  for (table::Lines lines(csv); const auto line = lines.next();) {
    if (!line->text.starts_with('"')) continue;  // a message of ncu's
    (names.empty() ? names : cells) = table::cells_in(line->text, ',');
    // The row of units has no id.
    if (cells.size() != names.size() || cells.empty() || cells[0].text.empty()) continue;
    KernelMetrics& kernel = kernels.emplace_back();
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (const auto value = metric_value(std::string(cells[i].text)))
        kernel[std::string(names[i].text)] = *value;
    }
  }
  return kernels;
}

Counters summarise_kernels(const std::vector<KernelMetrics>& kernels, double share,
                           const CaseResult& result) {
  constexpr double kSectorBytes = 32;
  const Launches launches{kernels};
  Counters counters{.kernels = std::ssize(kernels),
                    .capped = share < 1,
                    .dram_bytes = launches.sum({kRead, kWritten}),
                    .dram_share = launches.share(kUnits[0].key),
                    .issue_share = launches.share(kUnits[1].key),
                    .l1_hit_share = launches.share(kL1Hits, kL1Sectors),
                    .l2_hit_share = launches.share(kL2Hits, kL2Sectors),
                    .bank_conflicts = launches.sum({kConflicts}),
                    .occupancy = launches.share(kOccupancy)};
  if (!counters.dram_bytes) counters.dram_bytes = launches.sum({kMoved});
  counters.tensor_share = launches.share(kUnits[5].key);
  if (const double model = result.bytes_moved.value_or(result.work.bytes) * share; model > 0) {
    counters.model_bytes = model;
  }
  if (const double requests = launches.sum({kLoads, kStores}).value_or(0); requests > 0) {
    counters.sectors_per_request =
        launches.sum({kLoadSectors, kStoreSectors}).value_or(0) / requests;
  }
  if (const auto sectors = launches.sum({kLocalLoads, kLocalStores})) {
    counters.spill_bytes = *sectors * kSectorBytes;
  }
  for (const KernelMetrics& kernel : kernels) {
    if (!kernel.contains(kRegisters)) continue;
    counters.registers = std::max(counters.registers.value_or(0), kernel.at(kRegisters));
  }
  const auto stalled = [&](const Named& stall) {
    return launches.share(stall_metric(stall)).value_or(0);
  };
  if (const Named& top = *std::ranges::max_element(kStalls, {}, stalled); stalled(top) > 0) {
    counters.top_stall = top.text;
  }
  counters.limiter = limiter_of(launches, counters, share, result);
  return counters;
}

}  // namespace assay
