add_subdirectory(layout)
add_subdirectory(sources)
calotype_library(data TENSORS
  SOURCES batch_plan.cpp captions.cpp dataset.cpp dump.cpp examples.cpp latent_cache.cpp loader.cpp
          portion.cpp shot_tensors.cpp shots.cpp summary.cpp views.cpp
  PUBLIC calotype_config calotype_encoders calotype_layout calotype_parallel calotype_sources)
add_subdirectory(browse)
