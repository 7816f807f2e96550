calotype_test(clips TENSORS
  SOURCES windows_test.cpp writer_test.cpp
  LIBRARIES calotype_data calotype_garment_motion calotype_test_pictures)
