calotype_test(text SOURCES tokenizer_test.cpp LIBRARIES calotype_text)
