calotype_test(flux2 TENSORS
  SOURCES encoders_test.cpp fixture.cpp lora_files_test.cpp lora_test.cpp memory_test.cpp sampler_test.cpp
          training_test.cpp transformer_test.cpp
  LIBRARIES calotype_families png # not core/media: the machine with the GPU may lack libvips
  LABELS gpu)

add_executable(random_pipeline random_pipeline.cpp)
target_link_libraries(random_pipeline PRIVATE calotype_formats calotype_test_support)
add_dependencies(tests random_pipeline)
