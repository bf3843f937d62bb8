// assay devices: what this machine has, what it can do, and what to do about anything missing.
#include <memory>

#include "bench/ceilings.hpp"
#include "bench/machine.hpp"
#include "bench/tools.hpp"
#include "cli/command.hpp"
#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "reports/wording.hpp"

namespace assay::cli::devices_command {
namespace {

void print_ceilings(const Ceilings& ceilings) {
  print_result("  " + ceilings_text(ceilings) + "\n");
}

// Returns whether the GPU can be used.
bool print_gpu(const Gpu& gpu, bool is_default) {
  constexpr double kSpinS = 10e-6;
  print_result(fmt::format("GPU {}: {}{}\n  compute capability {}.{}, {} multiprocessors, {}\n",
                           gpu.index, gpu.name, is_default ? " (the default)" : "",
                           gpu.capability / 10, gpu.capability % 10, gpu.multiprocessors,
                           format_bytes(gpu.memory_bytes)));
  try {
    const Machine machine(std::to_string(gpu.index));
    const Ceilings ceilings = measure_gpu_ceilings(*machine.executors().gpu);
    print_ceilings(ceilings);
    const double spin_s = time_gpu_spin(*machine.executors().gpu, kSpinS);
    print_result(
        fmt::format("  timer check: a kernel that spins for 10 µs reads the floor plus {:.2f} µs\n",
                    (spin_s - ceilings.timer_floor_s) * 1e6));
    for (const std::string& warning : machine.describe(false).warnings)
      print_result("  warning: " + warning + "\n");
    return true;
  } catch (const MachineError& error) {
    print_result(fmt::format("  unusable: {}\n", error.what()));
    return false;
  }
}

int devices(bool require_gpu) {
  const GpuSurvey survey = survey_gpus();
  const std::optional<Gpu> chosen = choose_gpu(survey, "");
  bool usable = false;
  for (const Gpu& gpu : survey.gpus) usable |= print_gpu(gpu, chosen && gpu.index == chosen->index);
  if (!chosen) {
    print_result(fmt::format("No GPU: {}, so only the cpu variants run.\n  To change that, {}.\n",
                             survey.why_none, survey.remedy));
  }

  const Context host = Machine("cpu").describe(true);
  print_result(fmt::format("CPU: {}, {}\n", host.cpu, counted(host.cpu_threads, "thread")));
  print_ceilings(host.cpu_ceilings);

  print_result("Tools\n");
  for (const Tool& tool : kTools) {
    const std::optional<std::string> path = find_tool(tool);
    print_result(fmt::format(
        "  {:<18} {}\n", tool.program,
        path.value_or(fmt::format("not found; for {},\n{:21}{}", tool.purpose, "", tool.remedy))));
  }
  if (require_gpu && !usable) throw MachineError("a GPU is required, and none can be used");
  return kAllWell;
}

Action define(Arguments& arguments) {
  auto require_gpu = std::make_shared<bool>(false);
  arguments.flag("--require-gpu", *require_gpu, "Exit 3 if no GPU can be used");
  return [require_gpu](const Invocation&) { return devices(*require_gpu); };
}

const RegisterSubcommand subcommand{
    {"devices", "Show the GPUs, their measured ceilings and the Nsight tools found",
     "  assay devices", define}};

}  // namespace
}  // namespace assay::cli::devices_command
