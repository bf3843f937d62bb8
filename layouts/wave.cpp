#include "assay/layouts/wave.hpp"

#include <bit>

#include "assay/helpers.hpp"

namespace assay::wave {
namespace {

Packing as_records(std::int64_t count, std::int64_t frames) {
  const std::int64_t size = count * frames;
  const auto pack = [=](const Arrays& inputs, std::byte* buffer) {
    const auto points = inputs.at("points").as<float>();
    const auto poison = std::bit_cast<float>(~0U);
    auto* records = reinterpret_cast<Record*>(buffer);
#pragma omp parallel for collapse(2) if (size > kParallelElements)
    for (std::int64_t frame = 0; frame < frames; ++frame) {
      for (std::int64_t i = 0; i < count; ++i) {
        records[frame * count + i] = {points[2 * i], points[2 * i + 1], poison};
      }
    }
  };
  const auto unpack = [=](const std::byte* buffer, Arrays& outputs) {
    const auto psi = outputs.at("psi").as<float>();
    const auto* records = reinterpret_cast<const Record*>(buffer);
#pragma omp parallel for if (size > kParallelElements)
    for (std::int64_t i = 0; i < size; ++i) psi[i] = records[i].psi;
  };
  return {.name = "records", .count = 3 * size, .pack = pack, .unpack = unpack};
}

bool is_packet(const Params& params) { return params.choice("shape") == "packet"; }

}  // namespace

Wave::Wave(const Params& params)
    : count(params.integer("count")),
      frames(params.integer("frames")),
      first_step(params.integer("first_step")),
      every(params.integer("every")),
      dt(params.real("dt")),
      speed(params.real("speed")),
      peak(static_cast<float>(params.real("amplitude") *
                              (is_packet(params) ? 2 * params.real("dk") : 1))),
      k(static_cast<float>(params.real("k"))),
      dk(is_packet(params) ? static_cast<float>(params.real("dk")) : 0) {}

Aos::Aos(Bind& bind)
    : Wave(bind.params()), records(bind.packed<Record>(as_records(count, frames))) {}

Soa::Soa(Bind& bind)
    : Wave(bind.params()),
      x(bind.column<float>("points", 0)),
      y(bind.column<float>("points", 1)),
      values(bind.array<float>("psi")) {}

double bytes_frame_by_frame(const Params& params) {
  return 12 * params.real("count") * params.real("frames");
}

double bytes_batched(const Params& params) {
  return params.real("count") * (8 + 4 * params.real("frames"));
}

}  // namespace assay::wave
