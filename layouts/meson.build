units += {'layouts': files(
  'gemm.cpp',
  'gray_scott.cpp',
  'jacobi.cpp',
  'particles.cpp',
  'pic_field.cpp',
  'radius_search.cpp',
  'wave.cpp',
)}
