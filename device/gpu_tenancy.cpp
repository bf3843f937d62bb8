#include "device/gpu_tenancy.hpp"

#include "assay/cuda_check.hpp"

namespace assay {

OwnedStream make_stream() {
  cudaStream_t created = nullptr;
  ASSAY_CUDA(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking));
  return {created, cudaStreamDestroy};
}

ContextSettings ContextSettings::of(int device) {
  const auto has = [device](cudaDeviceAttr attribute) {
    int value = 0;
    ASSAY_CUDA(cudaDeviceGetAttribute(&value, attribute, device));
    return value != 0;
  };
  ContextSettings now{.device = device, .can_persist = has(cudaDevAttrMaxPersistingL2CacheSize)};
  ASSAY_CUDA(cudaSetDevice(device));
  ASSAY_CUDA(cudaGetDeviceFlags(&now.flags));
  ASSAY_CUDA(cudaDeviceGetCacheConfig(&now.cache_preference));
  ASSAY_CUDA(cudaDeviceGetLimit(&now.fetch_bytes, cudaLimitMaxL2FetchGranularity));
  if (now.can_persist) {
    ASSAY_CUDA(cudaDeviceGetLimit(&now.persisting_bytes, cudaLimitPersistingL2CacheSize));
  }
  if (has(cudaDevAttrMemoryPoolsSupported)) {
    ASSAY_CUDA(cudaDeviceGetDefaultMemPool(&now.pool, device));
    ASSAY_CUDA(
        cudaMemPoolGetAttribute(now.pool, cudaMemPoolAttrReleaseThreshold, &now.pool_threshold));
  }
  return now;
}

void ContextSettings::restore() const {
  const ContextSettings now = of(device);
  if (now.flags != flags) ASSAY_CUDA(cudaSetDeviceFlags(flags));
  if (now.cache_preference != cache_preference) {
    ASSAY_CUDA(cudaDeviceSetCacheConfig(cache_preference));
  }
  if (now.fetch_bytes != fetch_bytes) {
    ASSAY_CUDA(cudaDeviceSetLimit(cudaLimitMaxL2FetchGranularity, fetch_bytes));
  }
  if (now.persisting_bytes != persisting_bytes) {
    ASSAY_CUDA(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, persisting_bytes));
  }
  if (std::uint64_t threshold = pool_threshold; now.pool_threshold != threshold) {
    ASSAY_CUDA(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
    ASSAY_CUDA(cudaMemPoolTrimTo(pool, threshold));
  }
}

GpuTenancy::GpuTenancy(Premises& premises, bool default_stream)
    : Tenancy(false),
      premises_(premises),
      own_(premises.harness),
      stream_(default_stream ? cudaStreamLegacy : premises.stream.get()) {
  if (own_.can_persist && premises_.tenants == 0) ASSAY_CUDA(cudaCtxResetPersistingL2Cache());
  ++premises_.tenants;
}

GpuTenancy::~GpuTenancy() { --premises_.tenants; }

void GpuTenancy::enter() {
  own_.restore();
  premises_.current = stream_;
  Tenancy::enter();
}

// Persisting lines survive the flush, and a trial demotes those of its own buffers. Resetting them
// all is for a variant that has set more of the cache aside: the driver keeps a graph's own data in
// such lines too, and every graph that exists runs a seventh slower from then on.
void GpuTenancy::leave() noexcept {
  Tenancy::leave();
  premises_.current = premises_.stream.get();
  try {
    own_ = ContextSettings::of(own_.device);
    if (own_.persisting_bytes != premises_.harness.persisting_bytes)
      ASSAY_CUDA(cudaCtxResetPersistingL2Cache());
    premises_.harness.restore();
    // The variant may have thrown while it had the stream, or have reached for the default one.
    for (cudaStream_t stream : {premises_.current, cudaStreamLegacy}) {
      ASSAY_CUDA(cudaStreamCopyAttributes(stream, premises_.plain.get()));
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // Only a ruined context fails here, and the launch that ruined it has thrown already.
  }
}

void GpuTenancy::lend_stream() { ASSAY_CUDA(cudaStreamCopyAttributes(stream_, attributes_.get())); }

void GpuTenancy::take_stream() {
  check_cuda(cudaStreamCopyAttributes(attributes_.get(), stream_), "a kernel failed");
  check_cuda(cudaStreamCopyAttributes(stream_, premises_.plain.get()), "a kernel failed");
}

}  // namespace assay
