calotype_test(yaml_edit SOURCES yaml_edit_test.cpp LIBRARIES calotype_config)
