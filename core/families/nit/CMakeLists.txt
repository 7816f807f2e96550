calotype_library(nit_spec SOURCES architecture.cpp spec.cpp PUBLIC calotype_config calotype_formats)
