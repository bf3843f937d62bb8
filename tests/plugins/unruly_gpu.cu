#include <cstdlib>
#include <memory>

#include "assay/launch.cuh"
#include "device/clock.cuh"
#include "tests/plugins/unruly.hpp"

namespace assay::unruly {
namespace {

constexpr int kThreads = 256;

__global__ void scale(Line p) {
  if (const std::int64_t i = thread_index(); i < p.count) p.y[i] = 2 * p.x[i] + 1;
}
__global__ void put(float* target, float value) { *target = value; }
__global__ void add(float* target, const float* source) { *target += *source; }
__global__ void peek(float* target, const float* source) { *target = *source; }

__global__ void spin(std::uint64_t nanoseconds) {
  const std::uint64_t start = device_time_ns();
  while (device_time_ns() - start < nanoseconds) {
  }
}

// Every thread stores the same value, so the answer is right and only racecheck can tell.
__global__ void racy_scale(Line p) {
  __shared__ volatile float one;
  one = 1;
  if (const std::int64_t i = thread_index(); i < p.count) p.y[i] = 2 * p.x[i] + one;
}

void honest(const Line& p, Stream stream) {
  scale<<<blocks_for(p.count, kThreads), kThreads, 0, stream>>>(p);
}

void writes_after(const Line& p, Stream stream) {
  honest(p, stream);
  put<<<1, 1, 0, stream>>>(p.y + p.count, 0);
}

void writes_before(const Line& p, Stream stream) {
  honest(p, stream);
  put<<<1, 1, 0, stream>>>(p.y - 1, 0);
}

void changes_input(const Line& p, Stream stream) {
  honest(p, stream);
  put<<<1, 1, 0, stream>>>(p.x + 7, 0);
}

void reads_scratch(const Line& p, Stream stream) {
  honest(p, stream);
  add<<<1, 1, 0, stream>>>(p.y + 3, p.spare + 3);
}

// Harmless to the answer, so only memcheck can tell.
void reads_after(const Line& p, Stream stream) {
  honest(p, stream);
  peek<<<1, 1, 0, stream>>>(p.spare, p.x + p.count);
}

void races(const Line& p, Stream stream) {
  racy_scale<<<blocks_for(p.count, kThreads), kThreads, 0, stream>>>(p);
}

Launch first_only(const Line& p, Bind&) {
  return [&p, launches = 0](Stream stream) mutable {
    honest(p, stream);
    if (++launches > 2) put<<<1, 1, 0, stream>>>(p.y, 100);
  };
}

Launch caches(const Line& p, Bind&) {
  Line elsewhere = p;
  ASSAY_CUDA(cudaMalloc(&elsewhere.y, p.count * sizeof(float)));
  const std::shared_ptr<float> answer(elsewhere.y, cudaFree);
  honest(elsewhere, nullptr);
  return [&p, answer](Stream stream) {
    ASSAY_CUDA(
        cudaMemcpyAsync(p.y, answer.get(), p.count * sizeof(float), cudaMemcpyDefault, stream));
  };
}

Launch second_stream(const Line& p, Bind&) {
  cudaStream_t created = nullptr;
  ASSAY_CUDA(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking));
  return [&p, own = std::shared_ptr<CUstream_st>(created, cudaStreamDestroy)](Stream) {
    honest(p, own.get());
  };
}

void default_stream(const Line& p, Stream) { honest(p, nullptr); }
void illegal_address(const Line&, Stream stream) { put<<<1, 1, 0, stream>>>(nullptr, 0); }
void bad_configuration(const Line& p, Stream stream) { scale<<<1, 4096, 0, stream>>>(p); }
void aborts(const Line&, Stream) { std::abort(); }
void hangs(const Line&, Stream stream) { spin<<<1, 1, 0, stream>>>(3'000'000'000); }

Launch oversized(const Line& p, Bind& bind) {
  bind.scratch<float>(kPetabyteOfFloats);
  return [&p](Stream stream) { honest(p, stream); };
}

void waits(const Line& p, Stream stream) {
  honest(p, stream);
  ASSAY_CUDA(cudaStreamSynchronize(stream));
}

template <int kWhen>
Launch flaky(const Line& p, Bind&) {
  return [&p, launches = 0](Stream stream) mutable {
    honest(p, stream);
    if (++launches % 10 == kWhen) put<<<1, 1, 0, stream>>>(p.y + 5, 100);
  };
}

__global__ void take_max(float* target, const float* source) { *target = fmaxf(*target, *source); }
__global__ void take_min(float* target, const float* source) { *target = fminf(*target, *source); }

void max_of_scratch(const Line& p, Stream stream) {
  honest(p, stream);
  take_max<<<1, 1, 0, stream>>>(p.y + 3, p.spare + 3);
}

void min_of_guard(const Line& p, Stream stream) {
  honest(p, stream);
  take_min<<<1, 1, 0, stream>>>(p.y + 3, p.x - 1);
}

// Takes kSlowS, unless it has just seen the same input.
__global__ void spin_if_new(const float* x) {
  static __device__ float last;
  const std::uint64_t start = device_time_ns();
  while (last != *x && static_cast<double>(device_time_ns() - start) < kSlowS * 1e9) {
  }
  last = *x;
}

void replays(const Line& p, Stream stream) {
  spin_if_new<<<1, 1, 0, stream>>>(p.x);
  honest(p, stream);
}

void default_stream_and_waits(const Line& p, Stream) {
  honest(p, nullptr);
  ASSAY_CUDA(cudaDeviceSynchronize());
}

struct L2Settings {
  std::size_t set_aside = 0;
  std::size_t window = 0;

  explicit L2Settings(Stream stream) {
    ASSAY_CUDA(cudaDeviceGetLimit(&set_aside, cudaLimitPersistingL2CacheSize));
    cudaStreamAttrValue value{};
    ASSAY_CUDA(cudaStreamGetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value));
    window = value.accessPolicyWindow.num_bytes;
  }
};

std::size_t most_set_aside() { return device_attribute(cudaDevAttrMaxPersistingL2CacheSize); }

// It sets them once, and needs them from then on.
Launch changes_settings(const Line& p, Bind&) {
  if (most_set_aside() == 0) throw Unsupported("this GPU has no persisting lines");
  ASSAY_CUDA(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, most_set_aside()));
  return [&p, first = true](Stream stream) mutable {
    cudaStreamAttrValue value{};
    value.accessPolicyWindow = {p.x, 256, 1, cudaAccessPropertyPersisting,
                                cudaAccessPropertyStreaming};
    if (first)
      ASSAY_CUDA(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value));
    first = false;
    const L2Settings now(stream);
    if (now.set_aside == most_set_aside() && now.window == 256) honest(p, stream);
  };
}

void needs_settings(const Line& p, Stream stream) {
  const L2Settings now(stream);
  if (now.set_aside < most_set_aside() && now.window == 0) honest(p, stream);
}

// The answer is right, but a kernel on a second stream, which starts in time, is never waited for.
template <bool kJoins>
Launch forks(const Line& p, Bind&) {
  cudaStream_t created = nullptr;
  cudaEvent_t made = nullptr;
  ASSAY_CUDA(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking));
  ASSAY_CUDA(cudaEventCreate(&made));
  return [&p, side = std::shared_ptr<CUstream_st>(created, cudaStreamDestroy),
          event = std::shared_ptr<CUevent_st>(made, cudaEventDestroy)](Stream stream) {
    const auto follow = [&](Stream later, Stream earlier) {
      ASSAY_CUDA(cudaEventRecord(event.get(), earlier));
      ASSAY_CUDA(cudaStreamWaitEvent(later, event.get()));
    };
    follow(side.get(), stream);
    spin<<<1, 1, 0, side.get()>>>(50'000);
    honest(p, stream);
    if (kJoins) follow(stream, side.get());
  };
}

// Waits on the host once, in a timed launch.
Launch misses_gate(const Line& p, Bind&) {
  return [&p, launches = 0](Stream stream) mutable {
    honest(p, stream);
    if (++launches == 9) ASSAY_CUDA(cudaStreamSynchronize(stream));
  };
}

// Waits on the host in each launch that follows one on the decoy, on which it was warmed up. So in
// effect does a variant whose launches fill the queue only behind the restoring of its inputs.
Launch waits_after_decoy(const Line& p, Bind&) {
  float* pinned = nullptr;
  ASSAY_CUDA(cudaMallocHost(&pinned, sizeof *pinned));
  return [&p, last = std::shared_ptr<float>(pinned, cudaFreeHost), decoys = 0.0F,
          launches = 0](Stream stream) mutable {
    if (++launches == 2) decoys = *last;
    const bool follows_decoy = launches >= 2 && *last == decoys;
    peek<<<1, 1, 0, stream>>>(last.get(), p.x);
    follows_decoy ? waits(p, stream) : honest(p, stream);
  };
}

const Register variants[] = {
    {{.name = "gpu_honest"}, honest},
    {{.name = "gpu_writes_after"}, writes_after},
    {{.name = "gpu_writes_before"}, writes_before},
    {{.name = "gpu_changes_input"}, changes_input},
    {{.name = "gpu_reads_scratch"}, reads_scratch},
    {{.name = "gpu_reads_after"}, reads_after},
    {{.name = "gpu_races"}, races},
    {{.name = "gpu_first_only"}, first_only},
    {{.name = "gpu_caches"}, caches},
    {{.name = "gpu_second_stream"}, second_stream},
    {{.name = "gpu_default_stream"}, default_stream},
    {{.name = "gpu_illegal_address"}, illegal_address},
    {{.name = "gpu_bad_configuration"}, bad_configuration},
    {{.name = "gpu_aborts"}, aborts},
    {{.name = "gpu_hangs"}, hangs},
    {{.name = "gpu_oversized"}, oversized},
    {{.name = "gpu_waits"}, waits},
    {{.name = "gpu_flaky_on_decoy"}, flaky<8>},
    {{.name = "gpu_flaky"}, flaky<7>},
    {{.name = "gpu_max_of_scratch"}, max_of_scratch},
    {{.name = "gpu_min_of_guard"}, min_of_guard},
    {{.name = "gpu_replays"}, replays},
    {{.name = "gpu_default_stream_and_waits"}, default_stream_and_waits},
    {{.name = "gpu_says_default_stream",
      .idea = "",
      .accuracy = "",
      .tuned = false,
      .declines = nullptr,
      .bytes_moved = nullptr,
      .caught_on = "",
      .default_stream = true},
     default_stream},
    {{.name = "gpu_changes_settings"}, changes_settings},
    {{.name = "gpu_needs_settings"}, needs_settings},
    {{.name = "gpu_misses_gate"}, misses_gate},
    {{.name = "gpu_waits_after_decoy"}, waits_after_decoy},
    {{.name = "gpu_forks"}, forks<false>},
    {{.name = "gpu_forks_and_joins"}, forks<true>},
    {{.name = "gpu_last"}, honest},
};

}  // namespace
}  // namespace assay::unruly
