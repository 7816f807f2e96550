calotype_library(kernels
  SOURCES attention.cpp depthwise.cpp mismatch.cpp noise.cpp norm.cpp paired_tiles.cpp plain_tiles.cpp pointwise.cpp
          product.cpp short_attention.cpp updates.cpp)
target_compile_options(calotype_kernels PRIVATE -O3 -ffp-contract=fast -fno-math-errno)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(calotype_kernels PRIVATE -mavx2 -mfma -mprfchw) # core/nn/fusing.cpp asks the CPU before it calls them
endif()
# Every shape of tile must round alike, so none may have its multiply-adds split.
target_compile_options(calotype_kernels PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=avoid-fma-max-bits=0>)
