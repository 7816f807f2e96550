calotype_library(nit_spec SOURCES architecture.cpp published.cpp spec.cpp PUBLIC calotype_shared_spec)
calotype_library(nit TENSORS
  SOURCES family.cpp flow.cpp interpolant.cpp layouts.cpp network.cpp sampler.cpp
  PUBLIC calotype_nit_spec calotype_shared_model)
