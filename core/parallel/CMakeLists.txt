calotype_library(lifelines SOURCES lifelines.cpp verdict.cpp PUBLIC calotype_launch)

# Which backend GPUs get is a choice of file. Each is compiled alone, so that its headers and macros stay there.
if(TARGET LibTorch::Nccl)
  set(gpu_backend nccl_backend.cpp)
else()
  set(gpu_backend no_nccl_backend.cpp)
endif()
calotype_library(parallel TENSORS
  SOURCES ${gpu_backend} block_shard.cpp gloo_backend.cpp gradient_sum.cpp group.cpp meeting.cpp shards.cpp
          token_split.cpp world.cpp
  PUBLIC calotype_lifelines calotype_nn)
if(TARGET LibTorch::Nccl)
  target_link_libraries(calotype_parallel PRIVATE LibTorch::Nccl)
  set_source_files_properties(nccl_backend.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
