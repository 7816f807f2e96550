calotype_test(sana TENSORS
  SOURCES fixture.cpp network_test.cpp sampler_test.cpp text_test.cpp training_test.cpp
  LIBRARIES calotype_families png # not core/media: the machine with the GPU may lack libvips
  LABELS gpu)
