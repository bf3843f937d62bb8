#include "validate/probes/probe_sizes.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <set>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "core/settings.hpp"
#include "core/workload.hpp"
#include "validate/assignment.hpp"
#include "validate/fence.hpp"

namespace assay {
namespace {

constexpr std::int64_t kLongestShort = 300;
constexpr std::int64_t kLargestTile = 4096;
// One past the limit on a grid's second and third dimensions, and on a 16-bit index.
constexpr std::int64_t kPastGrid = 65'537;
// Of the elements that a reference may work out for one probe.
constexpr double kHostBudget = 0x1p21;
constexpr double kGpuBudget = 0x1p26;
// Of the elements in the arrays, where nothing more is known.
constexpr double kBlindBudget = 0x1p16;
// With every other axis cut down, a probe may still cost so many budgets.
constexpr double kMostBudgets = 32;

std::set<std::int64_t> edges_around(std::int64_t given) {
  // Each remainder by 8, also after a whole vector and after a whole tile.
  std::set<std::int64_t> edges{1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 20, 24, 42, 99, 132, 262, 1000, 1029};
  const auto top = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(given));
  for (std::int64_t power = 16; power <= std::clamp(top, kLargestTile, kPastGrid / 2); power *= 2)
    edges.insert({power - 1, power + 1});
  // Multiples of a tile, for a kernel that refuses all else.
  edges.insert({16, 48, 64, 192, 384, 1280, given - 1, given + 1});
  std::erase_if(edges, [&](std::int64_t edge) { return edge < 1 || edge == given; });
  return edges;
}

class Budget {
 public:
  Budget(const Workload& given, const std::vector<std::string>& axes, const Prober& prober)
      : problem_(*given.problem),
        axes_(axes),
        prober_(prober),
        allowed_(is_solved_on_gpu(problem_, given.params) ? kGpuBudget : kHostBudget) {}

  // Halves the largest axis but `kept` while the probe costs too much. False if it still does.
  bool fit(Params& params, const std::string& kept) const {
    for (;;) {
      if (!is_in_range(problem_, params)) return false;
      const double budgets = budgets_of(params);
      const std::string* largest = nullptr;
      for (const std::string& axis : axes_) {
        const auto size = static_cast<double>(params.integer(axis));
        if (axis == kept || size < 2 * std::max(find_param(problem_.params, axis).min, 1.0))
          continue;
        if (largest == nullptr || params.integer(axis) > params.integer(*largest)) largest = &axis;
      }
      if (budgets <= 1 || largest == nullptr) return budgets <= kMostBudgets;
      params[*largest] = params.integer(*largest) / 2;
    }
  }

 private:
  // Without asking for a shape, which may run the reference.
  static bool is_in_range(const Problem& problem, const Params& params) {
    return std::ranges::all_of(problem.params, [&](const Param& param) {
      const auto* value = std::get_if<std::int64_t>(&params.at(param.name));
      return value == nullptr ||
             (static_cast<double>(*value) >= param.min && static_cast<double>(*value) <= param.max);
    });
  }

  double budgets_of(const Params& params) const {
    const Cost cost = prober_.cost(params);
    return cost.elements / (cost.is_of_arrays_alone ? kBlindBudget : allowed_);
  }

  const Problem& problem_;
  const std::vector<std::string>& axes_;
  const Prober& prober_;
  double allowed_;
};

Probe plain_probe(Family family, const Params& params, const std::vector<std::string>& named) {
  return {.family = family,
          .params = params,
          .manner = kGuardedManner,
          .text = sizes_text(params, named),
          .axes = named};
}

// Guard zones name a stray write without a crash. A fence then finds the reads that are not used,
// and a heavy end the last terms of a sum.
void add_both(std::vector<Probe>& probes, Probe probe, std::int64_t extent) {
  probes.push_back(probe);
  probe.growth = 0;
  probe.manner.clear();
  probe.change = heavy_end_at(extent);
  probe.fence = {Fence::Side::kEnd, "", kTightAlignment};
  probes.push_back(std::move(probe));
}

std::vector<Shape> shapes_at(const Problem& problem, const Params& params) {
  std::vector<Shape> shapes;
  for (const ArraySpec& spec : problem.arrays) {
    if (!spec.is_late()) shapes.push_back(array_shape(spec, params));
  }
  return shapes;
}

// Then there is nothing to work out, and no caller asks: a batch may be empty, but not a width.
bool empties_only_rows(const Problem& problem, const Params& params) {
  bool any = false;
  for (const ArraySpec& spec : problem.arrays) {
    const Shape shape = array_shape(spec, params);
    const auto zero = std::ranges::find(shape, 0);
    if (zero == shape.end() ? spec.is_output() : zero + 1 != shape.end()) return false;
    any |= zero != shape.end() && shape.size() > 1;
  }
  return any;
}

}  // namespace

bool are_allowed(const Problem& problem, const Params& params) {
  try {
    complete_params(problem, params);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

std::string sizes_text(const Params& params, const std::vector<std::string>& axes) {
  std::vector<std::string> parts;
  parts.reserve(axes.size());
  for (const std::string& axis : axes)
    parts.push_back(fmt::format("{} is {}", axis, params.integer(axis)));
  return join(parts, " and ");
}

std::vector<std::string> free_sizes(const Workload& given, const Params& pinned) {
  const Problem& problem = *given.problem;
  std::vector<std::string> axes;
  for (const Param& param : problem.params) {
    if (pinned.contains(param.name) || !is_size_param(problem, param.name)) continue;
    const std::int64_t size = given.params.integer(param.name);
    const Params other = overlaid(given.params, {{param.name, size > 1 ? size / 2 : 2}});
    if (size > 0 && (!are_allowed(problem, other) ||
                     shapes_at(problem, other) != shapes_at(problem, given.params)))
      axes.push_back(param.name);
  }
  return axes;
}

bool lists_its_sizes(const Problem& problem) {
  for (const auto* list : {&problem.suites.awkward.gpu, &problem.suites.awkward.cpu}) {
    for (const std::string& entry : *list) {
      const Params first = sweep(problem.params, entry).at(0);
      for (const auto& [name, value] : first) {
        if (is_size_param(problem, name)) return true;
      }
    }
  }
  return false;
}

std::vector<Probe> size_probes(const Workload& given, const std::vector<std::string>& axes,
                               const Prober& prober) {
  const Budget budget(given, axes, prober);
  std::vector<Probe> probes;
  // These come last, since the other axes are cut far down for them, and may be what fails.
  std::vector<Probe> long_ones;
  for (const std::string& axis : axes) {
    Params params = given.params;
    for (const std::int64_t edge : edges_around(given.params.integer(axis))) {
      Params fitted = overlaid(params, {{axis, edge}});
      if (!budget.fit(fitted, axis)) continue;
      params = fitted;
      add_both(edge <= kLongestShort ? probes : long_ones,
               plain_probe(Family::kSizes, params, {axis}), edge);
    }
    // The second is a multiple of every tile.
    for (const std::int64_t edge : {kPastGrid, kPastGrid - 1 + 1024}) {
      params[axis] = edge;
      if (!budget.fit(params, axis)) continue;
      Probe probe = plain_probe(Family::kSizes, params, {axis});
      if (prober.cost(params).is_of_arrays_alone) {  // it may take every pair of elements
        constexpr std::int64_t kShare = 32;
        long_ones.push_back(
            plain_probe(Family::kSizes, overlaid(params, {{axis, edge / kShare}}), {axis}));
        probe.growth = kShare * kShare;
      }
      add_both(long_ones, probe, edge);
    }
  }
  std::ranges::move(long_ones, std::back_inserter(probes));
  constexpr std::array<std::int64_t, 11> kOdd{1, 33, 3, 129, 17, 2, 65, 7, 257, 31, 12};
  for (std::size_t first = 0; axes.size() > 1 && first < kOdd.size(); ++first) {
    Params params = given.params;
    for (std::size_t i = 0; i < axes.size(); ++i)
      params[axes[i]] = kOdd.at((first + i * (1 + first % 3)) % kOdd.size());
    if (budget.fit(params, ""))
      add_both(probes, plain_probe(Family::kSizes, params, axes), params.integer(axes.back()));
  }
  return probes;
}

std::vector<Probe> empty_axis_probes(const Workload& given, const std::vector<std::string>& axes,
                                     const Prober& prober) {
  const Budget budget(given, axes, prober);
  std::vector<Probe> probes;
  for (const std::string& axis : axes) {
    Params params = overlaid(given.params, {{axis, std::int64_t{0}}});
    if (budget.fit(params, axis) && !empties_only_rows(*given.problem, params))
      probes.push_back(plain_probe(Family::kEmpty, params, {axis}));
  }
  return probes;
}

}  // namespace assay
