// assay devices: what this machine has, what it can do, and what to do about anything missing.
#include <memory>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "plugins/tools.hpp"
#include "reports/wording.hpp"
#include "run/supervisor.hpp"

namespace assay::cli::devices_command {
namespace {

Context measured(Host& host, const std::string& device) {
  return answer_to<Context>(Job{{}, Task::kMeasure, device}, Supervisor(host));
}

// Returns whether the GPU can be used.
bool print_gpu(Host& host, const std::string& index, bool is_default) {
  try {
    const Context gpu = measured(host, index);
    print_result(fmt::format(
        "GPU {}: {}{}\n  compute capability {}, {} multiprocessors, {}\n  {}\n  timer check: {}\n",
        index, gpu.device, is_default ? " (the default)" : "", gpu.details.at("compute_capability"),
        gpu.details.at("multiprocessors"), gpu.details.at("gpu_memory"),
        ceilings_text(gpu.gpu_ceilings), gpu.details.at("timer_check")));
    for (const std::string& warning : gpu.warnings) print_result("  warning: " + warning + "\n");
    return true;
  } catch (const MachineError& error) {
    print_result(fmt::format("GPU {}\n  unusable: {}\n", index, error.what()));
    return false;
  }
}

int devices(Host& host, bool require_gpu) {
  const GpuSurvey survey = survey_apart();
  bool usable = false;
  for (const Gpu& gpu : survey.gpus)
    usable |= print_gpu(host, std::to_string(gpu.index),
                        gpu.index == choose_gpu(survey, "").value().index);
  if (!survey.why_none.empty()) {
    print_result(fmt::format("No GPU: {}, so only the cpu variants run.\n  To change that, {}.\n",
                             survey.why_none, survey.remedy));
  }

  const Context cpu = measured(host, "cpu");
  print_result(fmt::format("CPU: {}, {}\n  {}\n", cpu.cpu, counted(cpu.cpu_threads, "thread"),
                           ceilings_text(cpu.cpu_ceilings)));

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
  return [require_gpu](const Invocation& invocation) {
    return devices(invocation.host, *require_gpu);
  };
}

const RegisterSubcommand subcommand{
    {"devices", "Show the GPUs, their measured ceilings and the Nsight tools found",
     "  assay devices", define}};

}  // namespace
}  // namespace assay::cli::devices_command
