# Defines LibTorch::LibTorch from LIBTORCH_ROOT: an unpacked LibTorch, a wheel's `torch` folder or a conda prefix.
# PyTorch's own TorchConfig.cmake is avoided because it demands a CUDA toolkit, which we never compile with.
set(LIBTORCH_ROOT "$ENV{LIBTORCH_ROOT}" CACHE PATH "Folder that holds LibTorch's include/ and lib/")

set(_version_header ${LIBTORCH_ROOT}/include/torch/headeronly/version.h)
if(EXISTS ${_version_header} AND EXISTS ${LIBTORCH_ROOT}/lib/libtorch_cpu.so)
  set(LibTorch_LIBRARY ${LIBTORCH_ROOT}/lib/libtorch_cpu.so)
  file(READ ${_version_header} _text)
  string(REGEX MATCH "\"([0-9]+\\.[0-9]+\\.[0-9]+)" _ "${_text}")
  set(LibTorch_VERSION ${CMAKE_MATCH_1})
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(
  LibTorch
  REQUIRED_VARS LibTorch_LIBRARY
  VERSION_VAR LibTorch_VERSION
  REASON_FAILURE_MESSAGE "Run scripts/build, which fetches it, or pass -DLIBTORCH_ROOT=FOLDER.")

# A conda prefix holds many other libraries, which must not shadow the system's: expose only LibTorch's headers.
set(_include ${PROJECT_BINARY_DIR}/libtorch-include)
file(MAKE_DIRECTORY ${_include})
foreach(folder ATen c10 caffe2 fmt torch)
  if(EXISTS ${LIBTORCH_ROOT}/include/${folder})
    file(CREATE_LINK ${LIBTORCH_ROOT}/include/${folder} ${_include}/${folder} SYMBOLIC)
  endif()
endforeach()

set(_libraries ${LibTorch_LIBRARY} ${LIBTORCH_ROOT}/lib/libc10.so)
if(EXISTS ${LIBTORCH_ROOT}/lib/libtorch_cuda.so)
  # Nothing names a symbol of this library; loading it registers the CUDA kernels.
  list(APPEND _libraries -Wl,--push-state,--no-as-needed ${LIBTORCH_ROOT}/lib/libtorch_cuda.so -Wl,--pop-state)
endif()
if(EXISTS ${LIBTORCH_ROOT}/lib/libstdc++.so.6)
  list(APPEND _libraries ${LIBTORCH_ROOT}/lib/libstdc++.so.6) # conda's LibTorch needs its newer runtime
endif()

add_library(LibTorch::LibTorch INTERFACE IMPORTED GLOBAL)
target_include_directories(LibTorch::LibTorch SYSTEM INTERFACE ${_include} ${_include}/torch/csrc/api/include)
target_link_libraries(LibTorch::LibTorch INTERFACE ${_libraries})
target_compile_definitions(LibTorch::LibTorch INTERFACE USE_DISTRIBUTED)

# LibTorch::Nccl: the headers that ProcessGroupNCCL's own includes. Wheels bring them beside `torch`.
if(EXISTS ${LIBTORCH_ROOT}/lib/libtorch_cuda.so)
  file(GLOB _hints ${LIBTORCH_ROOT}/../nvidia/*/include ${LIBTORCH_ROOT}/../triton/backends/nvidia/include)
  list(APPEND _hints $ENV{CUDA_HOME}/include /usr/local/cuda/include)
  set(_folders)
  foreach(header nccl.h cuda_runtime_api.h crt/host_defines.h)
    unset(_folder)
    find_path(_folder ${header} HINTS ${_hints} NO_CACHE)
    list(APPEND _folders ${_folder})
  endforeach()
  if(_folders MATCHES NOTFOUND)
    message(WARNING "The headers of NCCL or CUDA were not found, so this build trains on one GPU at a time.")
  else()
    add_library(LibTorch::Nccl INTERFACE IMPORTED GLOBAL)
    target_include_directories(LibTorch::Nccl SYSTEM INTERFACE ${_folders})
    target_link_libraries(LibTorch::Nccl INTERFACE ${LIBTORCH_ROOT}/lib/libc10_cuda.so)
  endif()
endif()
