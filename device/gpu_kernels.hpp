// The harness's own kernels around a launch.
#pragma once

#include <cstdint>

#include "assay/variant.hpp"
#include "device/memory_digest.hpp"

namespace assay {

// Lives in mapped host memory.
struct GateFlags {
  int open;
  int timed_out;
};

// One thread that spins until the host sets `open`.
void enqueue_gate(volatile GateFlags* flags, double timeout_s, Stream stream);

// Reads `bytes` of zeros through the L2.
void enqueue_sweep(void* zeros, std::int64_t bytes, Stream stream);

void enqueue_bracket(Stream stream);

// Gives its lines in the L2 the normal priority. It must start at a line.
void enqueue_demotion(Region region, Stream stream);

// Adds the digest of `region` to `sum`.
void enqueue_digest(Region region, std::uint64_t* sum, Stream stream);

// Adds to `sum` the number of elements that hold nothing but `byte`, on the default stream.
void enqueue_count(Region region, int element_bytes, std::uint8_t byte, std::uint64_t* sum);

}  // namespace assay
