calotype_test(config SOURCES config_test.cpp LIBRARIES calotype_catalog)
