// Where a variant runs: the memory, the stream and the clock of one GPU, or of the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "assay/variant.hpp"
#include "device/memory_digest.hpp"
#include "device/tenancy.hpp"

namespace assay {

using Block = std::shared_ptr<std::byte>;

constexpr std::int64_t kLeastMoatBytes = 64 << 20;

// Memory with unmapped addresses before and after it, for its own length and kLeastMoatBytes more.
// So a 32-bit offset that wraps lands there too.
struct Island {
  Block block;
  std::int64_t bytes = 0;  // a whole number of pages
};

struct Timeline {
  std::vector<double> marks_s;  // since the first mark
  bool gate_timed_out = false;
};

// On the host, whatever is "enqueued" happens at once and the gate does nothing.
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  virtual Stream stream() const = 0;
  virtual int gpu_index() const = 0;  // -1 for the host
  virtual double free_bytes() const = 0;
  virtual std::int64_t cache_bytes() const = 0;
  // Throws OutOfMemory with the size.
  virtual Block allocate(std::int64_t bytes) = 0;
  // At least `bytes`, of zeros. On the host they take no room until they are written.
  virtual Island allocate_apart(std::int64_t bytes) = 0;
  // For one variant. With `default_stream`, stream() is the default one during its turns.
  virtual std::unique_ptr<Tenancy> make_tenancy(bool default_stream) = 0;

  // These wait for the work.
  virtual std::vector<std::uint64_t> digests(std::span<const Region> regions) = 0;
  virtual void upload(void* target, const void* host_source, std::int64_t bytes) = 0;
  virtual void download(void* host_target, const void* source, std::int64_t bytes) = 0;

  // These are enqueued.
  virtual void copy(void* target, const void* source, std::int64_t bytes) = 0;
  virtual void fill(void* target, std::uint8_t byte, std::int64_t bytes) = 0;
  // Reads enough other memory to leave the cache cold, and with no writes pending.
  virtual void flush_cache() = 0;
  // Takes back any hint that it should stay in the cache, which the flush would not overcome.
  virtual void demote(Region region) = 0;
  // Reads it into the cache.
  virtual void touch(Region region) = 0;
  // A time stamp. Returns its index in the next Timeline.
  virtual std::size_t mark() = 0;
  // An empty kernel, by which a trace tells where the variant's own work begins and ends.
  virtual void bracket() = 0;
  // Holds the stream until finish() or the time-out, so that what follows runs back to back
  // however slowly the host enqueues it.
  virtual void close_gate(double timeout_s) = 0;

  // Opens the gate and waits for every stream. Throws if a launch or a kernel failed.
  virtual Timeline finish() = 0;
  // After an exception: drains the device, and says whether it can still be used.
  virtual bool recover() noexcept = 0;
};

struct Executors {
  Executor* host = nullptr;
  Executor* gpu = nullptr;  // null without one

  Executor& of(Side side) const { return side == Side::kGpu ? *gpu : *host; }
};

std::unique_ptr<Executor> make_host_executor();
// Makes the GPU current. Throws MachineError if it cannot be used, or the build has no code for it.
std::unique_ptr<Executor> make_gpu_executor(int index);

}  // namespace assay
