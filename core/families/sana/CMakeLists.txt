calotype_library(sana_spec SOURCES architecture.cpp spec.cpp PUBLIC calotype_config calotype_formats)
calotype_library(sana TENSORS
  SOURCES binning.cpp discriminator.cpp family.cpp flow.cpp layouts.cpp model.cpp prompt_encoder.cpp sampler.cpp
          sprint.cpp transformer.cpp trigflow.cpp
  PUBLIC calotype_sana_spec calotype_learning calotype_text)
