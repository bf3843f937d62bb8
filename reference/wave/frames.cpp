#include "frames.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>

#include <fmt/format.h>
#include "assay/error.hpp"

namespace assay::wave {

double frame_time(const Params& params, std::int64_t frame) {
  const std::int64_t step = params.integer("first_step") + frame * params.integer("every");
  return static_cast<double>(step) * params.real("dt");
}

void write_frames(const Workload& workload, const Arrays& outputs, const std::string& folder) {
  const Params& params = workload.params;
  const auto points = workload.input<float>("points");
  const Array& psi = outputs.at("psi");
  const std::int64_t count = params.integer("count");
  for (std::int64_t frame = 0; frame < params.integer("frames"); ++frame) {
    const std::string path = fmt::format("{}/{:.16f}.dat", folder, frame_time(params, frame));
    std::ofstream file(path);
    file << fmt::format("# limit = {:g}\n#\n# x y psi\n", params.real("radius"));
    for (std::int64_t i = 0; i < count; ++i) {
      file << fmt::format("{: .4e} {: .4e} {: .4e}\n", points[2 * i], points[2 * i + 1],
                          psi.get(frame * count + i));
    }
    if (!file.flush()) throw MachineError("cannot write " + path + ": " + std::strerror(errno));
  }
}

}  // namespace assay::wave
