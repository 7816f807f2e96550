find_package(yaml-cpp REQUIRED)
calotype_library(config
  SOURCES config.cpp data_config.cpp flow_options.cpp loader.cpp reference.cpp schema.cpp settings.cpp values.cpp
          yaml_edit.cpp yaml_outline.cpp yaml_text.cpp
  PUBLIC calotype_base
  PRIVATE $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
