calotype_test(flux2 TENSORS
  SOURCES encoders_test.cpp fixture.cpp lora_files_test.cpp lora_test.cpp memory_test.cpp sampler_test.cpp
          training_test.cpp transformer_test.cpp
  LIBRARIES calotype_families png # not core/media: the machine with the GPU may lack libvips
  LABELS gpu)
