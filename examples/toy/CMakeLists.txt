calotype_library(toy_spec SOURCES spec.cpp PUBLIC calotype_shared_spec)
calotype_library(toy TENSORS SOURCES family.cpp PUBLIC calotype_toy_spec calotype_shared_model)
