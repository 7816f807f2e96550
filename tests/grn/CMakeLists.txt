calotype_test(grn TENSORS
  SOURCES fixture.cpp layouts_test.cpp network_test.cpp sampler_test.cpp training_test.cpp
  LIBRARIES calotype_families
  LABELS gpu)
