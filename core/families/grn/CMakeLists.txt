calotype_library(grn_spec
  SOURCES architecture.cpp published.cpp spec.cpp tokenizer_spec.cpp
  PUBLIC calotype_shared_spec
  PRIVATE calotype_run)
calotype_library(grn TENSORS
  SOURCES class_model.cpp class_network.cpp digits.cpp family.cpp layouts.cpp refine.cpp sampler.cpp schedule.cpp
          text_model.cpp text_network.cpp tokenizer_discriminator.cpp tokenizer_method.cpp tokenizer_model.cpp
  PUBLIC calotype_grn_spec calotype_shared_model)
