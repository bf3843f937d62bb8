#include "results/units.hpp"

namespace assay {
namespace {

std::map<std::string, double> with_plain_units(std::map<std::string, double> units,
                                               double fp32_instructions, double fp64_instructions) {
  units["fp32"] += 2 * fp32_instructions;
  units["fp64"] += 2 * fp64_instructions;
  std::erase_if(units, [](const auto& unit) { return !(unit.second > 0); });
  return units;
}

}  // namespace

std::map<std::string, double> flops_by_unit(const Work& work) {
  return with_plain_units(work.unit_flops, work.fp32_instructions, work.fp64_instructions);
}

std::map<std::string, double> peaks_by_unit(const Ceilings& ceilings) {
  return with_plain_units(ceilings.unit_flops_per_s, ceilings.fp32_instructions_per_s,
                          ceilings.fp64_instructions_per_s);
}

std::string unit_title(const std::string& unit) {
  static const std::map<std::string, std::string> titles{{"fp32", "FP32"},
                                                         {"fp64", "FP64"},
                                                         {"tf32", "TF32"},
                                                         {"tensor16", "16-bit tensor"},
                                                         {"tensor8", "8-bit tensor"},
                                                         {"tensor4", "4-bit tensor"}};
  return titles.contains(unit) ? titles.at(unit) : unit;
}

}  // namespace assay
