calotype_test(layout SOURCES framing_test.cpp packing_test.cpp reference_test.cpp
  LIBRARIES calotype_layout calotype_formats calotype_test_pictures)
