// gemm: c = a * transpose(b), summed in float32. Both inputs run along k, as tensor cores want
// them.
#include <algorithm>
#include <cmath>

#include "assay/helpers.hpp"
#include "assay/problem.hpp"
#include "assay/register.hpp"
#include "assay/statistical.hpp"
#include "product.hpp"

namespace assay::gemm {
namespace {

constexpr double kMaxSide = 0x1p30;

bool is_float32(const Params& params) { return params.choice("dtype") == "float32"; }

// Whether every partial sum is an integer that float32 holds, of operands that TF32 holds.
bool sums_are_exact(const Workload& workload) {
  double largest_sum = workload.params.real("k");
  for (const auto& [name, array] : workload.inputs) {
    double largest = 0;
    for (std::int64_t i = 0; i < array.size(); ++i) {
      const double size = std::abs(array.get(i));
      if (size != std::floor(size) || size > 0x1p11) return false;
      largest = std::max(largest, size);
    }
    largest_sum *= largest;
  }
  return largest_sum <= 0x1p23;
}

void write_bounds(const Workload& workload, Adder adder, Expected& expected) {
  const bool exact = sums_are_exact(workload);
  const double k = workload.params.real("k");
  const auto sums = expected.value("c");
  const auto roots = expected.evidence.at("roots").as<float>();
  const TrackedOutput c(workload, expected, "c");
#pragma omp parallel for if (8 * std::ssize(sums) > kParallelElements)
  for (std::int64_t i = 0; i < std::ssize(sums); ++i) {
    c.set(i, exact ? Tracked<float>(sums[i]) : SumOfTerms{k, sums[i], roots[i]}.tracked(adder));
  }
}

void square(Array& array) {
  const auto values = array.as<double>();
#pragma omp parallel for if (array.size() > kParallelElements)
  for (double& value : values) value *= value;
}

void solve(const Workload& workload, Expected& expected) {
  const Params& params = workload.params;
  Array a = workload.inputs.at("a").converted(DType::kFloat64);
  Array b = workload.inputs.at("b").converted(DType::kFloat64);
  const auto multiply_into = [&](std::span<double> c) {
    product(a.as<double>().data(), b.as<double>().data(), c.data(), params.integer("m"),
            params.integer("n"), params.integer("k"));
  };
  multiply_into(expected.value("c"));

  // The sum of the squares of an element's terms is the product of the squared inputs.
  square(a);
  square(b);
  const auto squares = expected.bound("c");
  multiply_into(squares);
  const auto roots =
      (expected.evidence["roots"] = Array(DType::kFloat32, {std::ssize(squares)})).as<float>();
#pragma omp parallel for if (std::ssize(roots) > kParallelElements)
  for (std::size_t i = 0; i < roots.size(); ++i)
    roots[i] = static_cast<float>(std::sqrt(squares[i]));
  write_bounds(workload, is_float32(params) ? Adder::kFloat32 : Adder::kTensorCores, expected);
}

void widen_for_tf32(const Workload& workload, Expected& expected) {
  if (is_float32(workload.params)) write_bounds(workload, Adder::kTf32, expected);
}

void generate(Workload& workload, Rng& rng) {
  const std::string& init = workload.params.choice("init");
  const bool integers = init == "integers";
  const double least = init == "positive" ? 0 : -1;
  // From -3 to 3, unless k is so long that sums of those might not be exact.
  const double most = workload.params.real("k") <= 0x1p19 ? 3 : 1;
  for (const char* name : {"a", "b"}) {
    Array& array = workload.inputs.at(name);
    const Rng own(rng.next());
#pragma omp parallel for if (array.size() > kParallelElements)
    for (std::int64_t i = 0; i < array.size(); ++i) {
      array.set(i, integers ? std::floor(own.at(i).uniform(-most, most + 1))
                            : own.at(i).uniform(least, 1));
    }
  }
}

Work work(const Params& params) {
  const double m = params.real("m");
  const double n = params.real("n");
  const double k = params.real("k");
  const bool wide = is_float32(params);
  const double output_bytes = wide || params.choice("out") == "float32" ? 4 : 2;
  Work least{.items = {{"FLOP", 2 * m * n * k}},
             .bytes = (wide ? 4 : 2) * (m + n) * k + output_bytes * m * n,
             .flops = 2 * m * n * k};
  const bool in_tf32 = params.contains("accuracy") && params.choice("accuracy") == "tf32";
  if (wide && !in_tf32) {
    least.fp32_instructions = m * n * k;
  } else {
    least.unit_flops[wide ? "tf32" : "tensor16"] = least.flops;
  }
  return least;
}

std::vector<std::string> awkward() {
  return {
      "m=0,1,3 n=0,2 k=0,1,8 dtype=float32,bfloat16",
      // Either side of the tiles' rows, columns and depths, and primes.
      "m=31,33,127,129,257 n=136 k=72 dtype=float32,bfloat16",
      "m=65 n=7,8,127,128,129,255,256,257,264 k=40 dtype=float32,float16",
      "m=33 n=40 k=2,3,4,7,9,15,16,17,24,31,32,56,63,64,65,328 dtype=float32,bfloat16",
      "m=263 n=521 k=131,136 dtype=float32,bfloat16,float16 init=signed,positive,integers",
      "m=263 n=520 k=136 dtype=bfloat16,float16 out=same,float32",
      // More tiles than the GPU holds at once, and more rows of them than gridDim.y allows.
      "m=2309 n=2056 k=24 dtype=float32,bfloat16",
      "m=2100001 n=1 k=8 dtype=float32,float16",
      // Where Hopper's rungs split k, share tiles, or go round their stages several times.
      "m=1,40,100,200,400 n=1001,2048 k=1096 dtype=bfloat16 init=integers",
      // Either side of the rows, and of a turn of all warps, in both widths of direct.
      "m=7,9,16 n=15,4999 k=1016,1032 dtype=bfloat16 init=integers",
      "m=13 n=1001,1002 k=2056 dtype=float16 out=same,float32",
      "m=600,1300 n=1000,3000 k=1096 dtype=float16 init=integers",
      "m=70 n=72 k=16384 dtype=float32,bfloat16,float16 out=float32 init=signed,positive,integers",
      "m=257 n=200 k=8200 dtype=bfloat16 init=integers",
  };
}

Suites suites() {
  const std::string tokens = "m=1,16,64,128,256,512,1024,2048,8192 ";
  return {
      .smoke = {.gpu = {"m=131 n=136 k=72 dtype=float32,bfloat16"}},
      .standard = {.gpu = {"dtype=float32,bfloat16", "m=16 dtype=bfloat16",
                           "m=512 n=512 k=16384 dtype=bfloat16"},
                   .cpu = {"m=512 n=512 k=512 dtype=float32,bfloat16"}},
      .full = {.gpu = {"m=256 n=256 k=256 dtype=float32,bfloat16",
                       "m=1024 n=1024 k=1024 dtype=float32,bfloat16",
                       "dtype=float32,bfloat16,float16",
                       "m=8192 n=8192 k=8192 dtype=float32,bfloat16",
                       "m=16,128 n=8192 k=8192 dtype=float32,bfloat16",
                       // The projections of language models of 8 and 70 billion weights.
                       tokens + "n=4096,6144,14336 dtype=bfloat16",
                       tokens + "k=14336 dtype=bfloat16", tokens + "n=8192 k=8192 dtype=bfloat16",
                       "m=8192 n=8192 k=64 dtype=float32,bfloat16",
                       "m=512 n=512 k=65536 dtype=float32,bfloat16 out=float32"},
               .cpu = {"m=256 n=256 k=256 dtype=float32,bfloat16",
                       "m=1024 n=1024 k=1024 dtype=float32,bfloat16", "m=16 n=1024 k=1024",
                       "m=64 n=64 k=16384"}},
      .awkward = {.gpu = awkward()},
      .sanitized = {.gpu = {"m=131 n=33 k=13 dtype=float32,bfloat16",
                            "m=131 n=264 k=328 dtype=float32,bfloat16",
                            "m=131 n=264 k=1088 dtype=bfloat16", "m=20 n=136 k=4104 dtype=bfloat16",
                            "m=5 n=9 k=8 dtype=float16 out=float32"}},
  };
}

const Register problem{Problem{
    .name = "gemm",
    .about = "a matrix product: from a thread an element to Hopper's tensor cores",
    .params = {integer_param("m", 4096, "rows of a and of c", 0, kMaxSide),
               integer_param("n", 4096, "rows of b, and columns of c", 0, kMaxSide),
               integer_param("k", 4096, "terms in each sum", 0, kMaxSide),
               choice_param("dtype", {"float32", "bfloat16", "float16"}, "of a and b"),
               choice_param("out", {"same", "float32"}, "the type of c"),
               choice_param("init", {"signed", "positive", "integers"}, "the generated inputs")},
    .arrays = {{"a", Role::kIn, "dtype", {"m", "k"}},
               {"b", Role::kIn, "dtype", {"n", "k"}},
               {"c", Role::kOut, Element("out", "dtype"), {"m", "n"}}},
    .solve = solve,
    .work = work,
    .generate = generate,
    .solve_bytes =
        [](const Params& params) {
          return 8 * (params.real("m") + params.real("n")) * params.real("k") +
                 4 * params.real("m") * params.real("n");
        },
    .accuracies = {{"f32", "sums in float32, on tensor cores for 16-bit inputs"},
                   {"tf32", "float32 operands cut to TF32", widen_for_tf32}},
    .suites = suites(),
}};

}  // namespace
}  // namespace assay::gemm
