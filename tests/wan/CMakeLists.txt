calotype_test(wan_text TENSORS SOURCES text_test.cpp LIBRARIES calotype_encoders calotype_text)
