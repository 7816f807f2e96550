calotype_test(nit TENSORS
  SOURCES fixture.cpp network_test.cpp sampler_test.cpp training_test.cpp
  LIBRARIES calotype_families)
