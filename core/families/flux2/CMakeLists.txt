calotype_library(flux2_spec SOURCES architecture.cpp spec.cpp PUBLIC calotype_shared_spec)
calotype_library(flux2 TENSORS
  SOURCES dopsd.cpp family.cpp flow.cpp layouts.cpp model.cpp prompt_encoder.cpp sampler.cpp schedule.cpp
          transformer.cpp
  PUBLIC calotype_flux2_spec calotype_shared_model)
