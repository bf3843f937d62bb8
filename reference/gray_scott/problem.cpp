// gray_scott: two chemicals that react and diffuse on a grid whose edges repeat the border cell.
// With L the five-point Laplacian, a step is
//
//   u' = clamp01(u + dt * (du * L(u) - u*v*v + feed * (1 - u)))
//   v' = clamp01(v + dt * (dv * L(v) + u*v*v - (feed + kill) * v))
#include "assay/problem.hpp"
#include "assay/register.hpp"
#include "initial.hpp"
#include "picture.hpp"
#include "solve.hpp"

namespace assay::gray_scott {
namespace {

constexpr double kMaxSide = 0x1p30;  // so that a kernel can keep a coordinate in an int

// Both fields must be read and written once, however many steps lie between. With the constants
// folded, a step is about 12 instructions; as written above it is 25 operations.
Work work(const Params& params) {
  const double cells = params.real("width") * params.real("height");
  const double updates = cells * params.real("steps");
  return {.items = {{"cell-steps", updates}},
          .bytes = 16 * cells,
          .fp32_instructions = 12 * updates,
          .flops = 25 * updates};
}

// What a clamp makes of NaN differs between processors.
void admit(const Workload& workload) {
  require_finite(workload, "u");
  require_finite(workload, "v");
}

void write(const Workload&, const Arrays& outputs, const std::string& folder) {
  write_picture(std::filesystem::path(folder) / "v.png", outputs.at("v"));
}

std::vector<std::string> awkward() {
  return {
      // Grids smaller than a halo, thin ones, primes, and more tiles down than gridDim.y allows.
      "width=1,2,3 height=1,2,3 steps=9",
      "width=1 height=4097 steps=17",
      "width=4097 height=1 steps=17",
      "width=5 height=7",
      "width=1021 height=769 steps=17",
      "width=1 height=524309 steps=2",
      // Every remainder of a pass that is several steps deep.
      "width=131 height=67 steps=1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,23,24,25,64",
      // Either side of the tiles, and of strips with and without their halo.
      "width=4,31,32,33,55,56,57,63,64,65,255,256,257 height=19 steps=9",
      "width=103,104,105,111,112,113,119,120,121,127,128,129 height=19 steps=17",
      "width=47,48,49,95,96,97 height=50 steps=41",
      "width=207,208,209,223,224,225 height=19 steps=17",
      "width=221,222,223,224,447,448,449,673 height=19 steps=16",
      "width=132 height=1,2,3 steps=32",
      "width=68 height=7,8,9,15,16,17,47,48,49,55,56,57,63,64,65 steps=9",
      // At these rates the furthest cell of a halo counts; at the defaults it is below rounding.
      "width=259,260 height=131 du=0.25 dv=0.25 steps=4,8,11",
      "width=132,445 height=701 du=0.25 dv=0.25 steps=8,16",
      "width=131,132 height=67 init=discs steps=1,64",
      "width=131 height=67 dt=0.3,1.25 steps=13,16,27",
      "width=132 height=67 du=0.1 dv=0.2 feed=0.02 kill=0.05 dt=0.7 steps=13",
  };
}

Suites suites() {
  return {
      .smoke = {.gpu = {"width=131 height=67 steps=9"}},
      .standard = {.gpu = {"width=8192 height=8192", "width=512 height=512"},
                   .cpu = {"width=1024 height=1024", "width=512 height=512"}},
      // A field of 2^30 cells is 2^32 bytes.
      .full = {.gpu = {"width=64 height=64", "width=256 height=256", "width=512 height=512",
                       "width=1024 height=1024", "width=2048 height=2048", "width=4096 height=4096",
                       "width=4099 height=3001", "width=8192 height=8192",
                       "width=32768 height=32800 steps=24"},
               .cpu = {"width=64 height=64", "width=256 height=256", "width=512 height=512",
                       "width=1024 height=1024"}},
      .awkward = {.gpu = awkward()},
      .sanitized = {.gpu = {"width=1,131,132 height=35 steps=1,13", "width=260 height=1 steps=11",
                            "width=131,448 height=3 steps=16,32"}},
  };
}

const Register problem{Problem{
    .name = "gray_scott",
    .about = "reaction and diffusion on a grid: a stencil, from naive to temporally blocked",
    .params = {integer_param("width", 1024, "cells in a row", 1, kMaxSide),
               integer_param("height", 1024, "rows", 1, kMaxSide),
               integer_param("steps", 64, "time steps", 1, 1e9),
               real_param("du", 0.16, "diffusion rate of u", 0, 1e6),
               real_param("dv", 0.08, "diffusion rate of v", 0, 1e6),
               real_param("feed", 0.037, "rate at which u is replenished", 0, 1e6),
               real_param("kill", 0.060, "rate at which v is removed, beyond feed", 0, 1e6),
               real_param("dt", 1, "length of a step", 0, 1e6),
               choice_param("init", {"random", "discs"}, "the generated initial state")},
    .arrays = {{"u", Role::kInOut, DType::kFloat32, {"height", "width"}},
               {"v", Role::kInOut, DType::kFloat32, {"height", "width"}}},
    .solve = solve,
    .work = work,
    .generate = generate,
    .admit = admit,
    .solve_bytes = solve_bytes,
    .simulation = {.defaults = "init=discs width=384 height=384 steps=3000", .write = write},
    .suites = suites(),
}};

}  // namespace
}  // namespace assay::gray_scott
