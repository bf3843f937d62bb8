#include "bulk_copies.cuh"

#include <stdexcept>

namespace assay::hopper {

// Through the runtime, since linking the driver would keep the program from starting without one.
CUtensorMap tensor_map(const void* matrix, int rows, int columns, int box_rows, Fetch fetch) {
  void* encode = nullptr;
#if CUDART_VERSION >= 13000  // a runtime of CUDA 12 may be older than its toolkit, and lack this
  ASSAY_CUDA(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000,
                                              cudaEnableDefault));
#else
  ASSAY_CUDA(cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", &encode, cudaEnableDefault));
#endif
  const cuuint64_t extents[] = {static_cast<cuuint64_t>(columns), static_cast<cuuint64_t>(rows)};
  const cuuint64_t row_bytes = 2 * extents[0];
  const cuuint32_t box[] = {kRowBytes / 2, static_cast<cuuint32_t>(box_rows)};
  const cuuint32_t steps[] = {1, 1};
  const CUtensorMapL2promotion promotion = fetch == Fetch::kRow
                                               ? CU_TENSOR_MAP_L2_PROMOTION_L2_128B
                                               : CU_TENSOR_MAP_L2_PROMOTION_L2_256B;
  CUtensorMap map{};
  if (reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encode)(
          &map, CU_TENSOR_MAP_DATA_TYPE_UINT16, 2, const_cast<void*>(matrix), extents, &row_bytes,
          box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, promotion,
          CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) != CUDA_SUCCESS) {
    throw std::runtime_error("the driver refuses a tensor map");
  }
  return map;
}

}  // namespace assay::hopper
