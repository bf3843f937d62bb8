device = files(
  'anywhere.cpp',
  'gpu_monitor.cpp',
  'gpus.cpp',
  'host_executor.cpp',
  'host_state.cpp',
  'machine.cpp',
  'nvtx.cpp',
  'tenancy.cpp',
)
sources += files('ceilings.cpp', 'memory_digest.cpp')  # their loops reach the peak only with -O3
if with_cuda
  device += files('cuda_check.cpp', 'gpu_executor.cpp', 'gpu_island.cpp', 'gpu_memory.cpp',
                  'gpu_survey.cpp', 'gpu_tenancy.cpp')
  sources += files('gpu_ceilings.cu', 'gpu_kernels.cu', 'mma_ceilings.cu')
else
  device += files('no_cuda.cpp')
endif
if with_hopper
  units += {'hopper_device': files('wgmma_ceilings.cu')}
endif
units += {'device': device}
