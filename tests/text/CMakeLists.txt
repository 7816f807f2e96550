calotype_test(text SOURCES cleaning_test.cpp tokenizer_test.cpp LIBRARIES calotype_text)
