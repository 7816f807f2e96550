calotype_library(wan_spec SOURCES architecture.cpp spec.cpp PUBLIC calotype_shared_spec)
calotype_library(wan TENSORS
  SOURCES export.cpp family.cpp flow.cpp flow_table.cpp layouts.cpp model.cpp names.cpp sampler.cpp
          transformer.cpp
  PUBLIC calotype_wan_spec calotype_shared_model)
