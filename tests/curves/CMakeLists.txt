calotype_test(curves PROGRAMS SOURCES commands_test.cpp history_test.cpp reading_test.cpp LIBRARIES calotype_curves)
