calotype_test(wan_autoencoder TENSORS
  SOURCES autoencoder_test.cpp
  LIBRARIES calotype_encoders
  LABELS gpu)

add_executable(wan_encoding_memory encoding_memory.cpp)
calotype_use_tensors(wan_encoding_memory)
target_link_libraries(wan_encoding_memory PRIVATE calotype_encoders calotype_test_support)
add_dependencies(tests wan_encoding_memory)
calotype_test(wan_text TENSORS SOURCES text_test.cpp LIBRARIES calotype_encoders calotype_text)
