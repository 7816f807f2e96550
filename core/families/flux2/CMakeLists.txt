calotype_library(flux2 TENSORS
  SOURCES architecture.cpp layouts.cpp prompt_encoder.cpp references.cpp sampler.cpp schedule.cpp transformer.cpp
  PUBLIC calotype_encoders calotype_text)
