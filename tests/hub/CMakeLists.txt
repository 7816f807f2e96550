calotype_test(hub
  SOURCES mock_hub.cpp model_files_test.cpp settings_test.cpp
  LIBRARIES calotype_hub calotype_config calotype_formats)
