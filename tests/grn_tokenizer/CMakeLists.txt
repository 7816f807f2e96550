calotype_test(grn_tokenizer TENSORS
  SOURCES tokenizer_test.cpp
  LIBRARIES calotype_encoders
  LABELS gpu)
calotype_test(t5_prompts TENSORS SOURCES t5_prompts_test.cpp LIBRARIES calotype_learning)
