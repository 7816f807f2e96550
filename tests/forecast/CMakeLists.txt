calotype_test(forecast PROGRAMS SOURCES forecast_test.cpp LIBRARIES calotype_mock_hub)
