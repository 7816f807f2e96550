calotype_test(encoders TENSORS
  SOURCES dc_ae_test.cpp real_dinov2_test.cpp teacher_test.cpp
  LIBRARIES calotype_encoders)
