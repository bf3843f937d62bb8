// The layout of gemm.
#pragma once

#include <cstdint>
#include <string>

#include "assay/bind.hpp"

namespace assay::gemm {

// c = a * transpose(b), with a (m, k), b (n, k) and c (m, n) in C order.
template <class In, class Out>
struct Operands {
  int m;
  int n;
  int k;
  const In* a;
  const In* b;
  Out* c;
};

struct Matrices : Operands<void, void> {
  static constexpr const char* kProblem = "gemm";
  static constexpr const char* kName = "k_major";
  explicit Matrices(Bind& bind);

  DType in_type;
  DType out_type;

  template <class In, class Out = In>
  Operands<In, Out> as() const {
    return {m, n, k, static_cast<const In*>(a), static_cast<const In*>(b), static_cast<Out*>(c)};
  }

  // Calls run(as<In, Out>()) for 16-bit inputs. Half and BFloat are CUDA's types, or the host's.
  template <class Half, class BFloat, class Run>
  void visit_16_bit(Run run) const {
    const bool wide = out_type == DType::kFloat32;
    if (in_type == DType::kFloat16) {
      wide ? run(as<Half, float>()) : run(as<Half>());
    } else {
      wide ? run(as<BFloat, float>()) : run(as<BFloat>());
    }
  }
  // The same for any input.
  template <class Half, class BFloat, class Run>
  void visit(Run run) const {
    in_type == DType::kFloat32 ? run(as<float>()) : visit_16_bit<Half, BFloat>(run);
  }
};

// For Variant::declines. The second also wants rows that are whole 16-byte vectors.
std::string unless_float32(const Params& params);
std::string unless_16_bit(const Params& params);

}  // namespace assay::gemm
