calotype_library(sana_spec SOURCES architecture.cpp spec.cpp PUBLIC calotype_shared_spec)
calotype_library(sana TENSORS
  SOURCES binning.cpp discriminator.cpp family.cpp flow.cpp layouts.cpp model.cpp prompt_encoder.cpp sampler.cpp
          sprint.cpp transformer.cpp trigflow.cpp
  PUBLIC calotype_sana_spec calotype_shared_model)
