# What several families need, and nothing else does. Like a family, it has a half without LibTorch.
calotype_library(shared_spec SOURCES spec_rules.cpp stored_sizes.cpp PUBLIC calotype_config calotype_formats)
calotype_library(shared_model TENSORS
  SOURCES model_parts.cpp sampling.cpp text_parts.cpp
  PUBLIC calotype_shared_spec calotype_learning)
