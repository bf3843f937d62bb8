// The packing that leaves an array as it is. The harness knows it by its type, and saves the copy.
#pragma once

#include "assay/bind.hpp"
#include "base/host_memory.hpp"

namespace assay {

struct WholeArray {
  std::string name;

  void operator()(const Arrays& inputs, std::byte* target) const {
    parallel_copy(target, inputs.at(name).data(), inputs.at(name).bytes());
  }
  void operator()(const std::byte* source, Arrays& outputs) const {
    parallel_copy(outputs.at(name).data(), source, outputs.at(name).bytes());
  }
};

}  // namespace assay
