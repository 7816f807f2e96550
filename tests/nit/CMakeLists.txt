calotype_test(nit TENSORS
  SOURCES fixture.cpp network_test.cpp sampler_test.cpp sharding_test.cpp training_test.cpp
  LIBRARIES calotype_families
  LABELS gpu)
