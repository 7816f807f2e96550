calotype_test(wan TENSORS
  SOURCES autoencoder_test.cpp container_test.cpp fixture.cpp layouts_test.cpp sampler_test.cpp text_test.cpp
          training_test.cpp transformer_test.cpp
  LIBRARIES calotype_families
  LABELS gpu)

add_executable(wan_encoding_memory encoding_memory.cpp)
calotype_use_tensors(wan_encoding_memory)
target_link_libraries(wan_encoding_memory PRIVATE calotype_encoders calotype_test_support)
add_dependencies(tests wan_encoding_memory)
