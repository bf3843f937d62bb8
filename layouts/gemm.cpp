#include "assay/layouts/gemm.hpp"

namespace assay::gemm {

Matrices::Matrices(Bind& bind)
    : Operands{static_cast<int>(bind.params().integer("m")),
               static_cast<int>(bind.params().integer("n")),
               static_cast<int>(bind.params().integer("k")),
               bind.array<std::byte>("a"),
               bind.array<std::byte>("b"),
               bind.array<std::byte>("c")},
      in_type(dtype_named(bind.params().choice("dtype")).value()),
      out_type(dtype_named(bind.params().choice("out")).value_or(in_type)) {}

std::string unless_float32(const Params& params) {
  return params.choice("dtype") == "float32" ? "" : "it takes only float32";
}

std::string unless_16_bit(const Params& params) {
  if (params.choice("dtype") == "float32") return "it takes only 16-bit inputs";
  const std::int64_t k = params.integer("k");
  return k > 0 && k % 8 == 0 ? "" : "k must be a positive multiple of 8, for 16-byte copies";
}

}  // namespace assay::gemm
