calotype_library(mock_hub SOURCES mock_hub.cpp PUBLIC calotype_hub)
target_compile_options(calotype_mock_hub PRIVATE -O0)

calotype_test(hub
  SOURCES model_files_test.cpp settings_test.cpp
  LIBRARIES calotype_mock_hub calotype_config calotype_formats)
