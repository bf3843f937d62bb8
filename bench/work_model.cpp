#include "bench/work_model.hpp"

#include <cmath>
#include <stdexcept>
#include <utility>

#include "base/format.hpp"
#include "core/workload.hpp"

namespace assay {
namespace {

double checked_amount(double amount, std::string_view name) {
  if (std::isfinite(amount) && amount >= 0) return amount;
  throw std::domain_error(fmt::format("its count of {} is {}", name, amount));
}

Work checked_work(Work work, bool on_gpu) {
  for (const Items& items : work.items) checked_amount(items.count, items.unit);
  checked_amount(work.bytes, "bytes");
  checked_amount(work.fp32_instructions, "fp32_instructions");
  checked_amount(work.fp64_instructions, "fp64_instructions");
  checked_amount(work.flops, "flops");
  for (const auto& [unit, flops] : work.unit_flops) checked_amount(flops, unit);
  // A CPU has no tensor cores, and does their work in float32.
  for (const auto& [unit, flops] :
       on_gpu ? decltype(work.unit_flops)() : std::exchange(work.unit_flops, {})) {
    (unit == "fp64" ? work.fp64_instructions : work.fp32_instructions) += flops / 2;
  }
  return work;
}

}  // namespace

void add_work_model(const Problem& problem, const RegisteredVariant& variant,
                    const Expected& expected, CaseResult& result) {
  Params known = result.params;
  for (const auto& [name, count] : result.counts) known.try_emplace(name, count);
  known.try_emplace("accuracy", result.accuracy);
  const auto take = [&](std::string_view account, const auto& action) {
    try {
      action();
    } catch (const std::exception& error) {
      result.warnings.push_back(
          fmt::format("a mistake in {}, which is left out: {}", account, error.what()));
    }
  };
  if (problem.work || expected.work) {
    take("the problem's work model", [&] {
      result.work =
          checked_work(expected.work ? *expected.work : problem.work(known), result.on_gpu);
    });
  }
  if (variant.bytes_moved) {
    take("the variant's bytes_moved",
         [&] { result.bytes_moved = checked_amount(variant.bytes_moved(known), "bytes"); });
  }
  result.working_set_bytes = footprint(problem, result.params).working_bytes;
  for (const ArraySpec& spec : problem.arrays) {
    if (!spec.is_late()) continue;
    result.working_set_bytes +=
        known.real(spec.shape[0].param) * dtype_bytes(array_dtype(spec, known));
  }
}

}  // namespace assay
